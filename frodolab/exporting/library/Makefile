# make         libfrodokem.a and libfrodokem.so
# make test    the known answers, a rejection, the batches and the products
# make bench   cycles for each operation
# make ct      constant time, under valgrind
#
# For another architecture, give CC; RUN is then the emulator for the three checks.

CFLAGS ?= -O2 -Wall -Wextra
VALGRIND ?= valgrind
RUN ?=

OBJECTS := build/cpu.o @{objects}
HEADERS := $(wildcard *.h checks/*.h)

.PHONY: all test bench ct clean FORCE
.DELETE_ON_ERROR:

all: libfrodokem.a libfrodokem.so

libfrodokem.a: $(OBJECTS)
	rm -f $@
	$(AR) rcs $@ $(OBJECTS)

# It has no soname, so that a program can link two exports by their paths.
libfrodokem.so: $(OBJECTS)
	$(CC) $(CFLAGS) -shared -Wl,-z,now,-Bsymbolic $(LDFLAGS) $(OBJECTS) -o $@

build/%.o: %.c $(HEADERS) build/settings
	$(CC) $(CPPFLAGS) $(CFLAGS) -fPIC -c $< -o $@

build/%.o: %.s build/settings
	$(CC) $(ASFLAGS) -c $< -o $@

build/%: checks/%.c $(HEADERS) libfrodokem.a
	$(CC) $(CPPFLAGS) $(CFLAGS) -I. $(LDFLAGS) $< libfrodokem.a -o $@

# It changes with the compiler, its flags and the list of objects, and then all is built again.
SETTINGS := $(strip $(subst ',,$(CC) $(CPPFLAGS) $(CFLAGS) $(ASFLAGS) $(LDFLAGS) $(OBJECTS)))
build/settings: FORCE
	@mkdir -p build
	@[ -f $@ ] && read -r old < $@ && [ "$$old" = '$(SETTINGS)' ] || echo '$(SETTINGS)' > $@

test bench: %: build/%
	$(RUN) build/$@

ct: build/ct
	$(VALGRIND) -q --error-exitcode=1 --max-stackframe=@{stack_bytes} build/ct

clean:
	rm -rf build libfrodokem.a libfrodokem.so
