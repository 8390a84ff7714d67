// The entry point of a Linux executable, which a system linker would take from crt1.o. It calls
// __libc_start_main(main, argc, argv, 0, 0, the loader's finaliser, the top of the stack). macOS enters main itself.
#ifdef __linux__
        .text
        .globl _start
        .type _start, %function
_start:
#ifdef __x86_64__
        xor %ebp, %ebp
        mov %rdx, %r9
        pop %rsi
        mov %rsp, %rdx
        and $-16, %rsp
        push %rax
        push %rsp
        xor %r8d, %r8d
        xor %ecx, %ecx
        lea main(%rip), %rdi
        call __libc_start_main@PLT
        hlt
#else
        mov x29, #0
        mov x30, #0
        mov x5, x0
        ldr x1, [sp]
        add x2, sp, #8
        mov x6, sp
        mov x3, #0
        mov x4, #0
        adrp x0, main
        add x0, x0, :lo12:main
        bl __libc_start_main
        udf #0
#endif
        .size _start, . - _start
#endif
