from frodolab.cli import main

main(prog_name="frodolab")
