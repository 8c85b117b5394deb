/* Static data sits at the top of the SRAM and the stack below it, so a stack that is too deep hits no data. */
SECTIONS {
    . = 0x08000000;
    .generate : { *generator.o(.text*) *(.generate*) }
    .text : { *(.text*) }
    .rodata : { *(.rodata*) }
    .data 0x20020000 - ALIGN(SIZEOF(.data), ALIGNOF(.data)) : ALIGN(8) { INPUT_SECTION_FLAGS(SHF_WRITE) *(*) }
    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) }
}
