// The table behind embedded.h. The Makefile defines FILES as a list of paths. Each row holds two string_views' worth
// of words, for a path and its contents, and a NUL follows the contents.
        .section .rodata.embedded_table, "a"
        .balign 8
        .globl c0n_embedded_files, c0n_embedded_files_end
c0n_embedded_files:
.irp path, FILES
        .pushsection .rodata.embedded_paths, "a"
1:      .ascii "\path"
2:      .popsection
        .pushsection .rodata.embedded_contents, "a"
        .balign 8
3:      .incbin "\path"
4:      .byte 0
        .popsection
        .quad 1b, 2b - 1b, 3b, 4b - 3b
.endr
c0n_embedded_files_end:

        .section .note.GNU-stack, "", %progbits
