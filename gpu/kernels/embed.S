// Puts the file IMAGE_PATH at IMAGE_SYMBOL, in the section where cuobjdump looks for kernels.
    .section .nv_fatbin, "a"
    .balign 8
    .globl IMAGE_SYMBOL
    .hidden IMAGE_SYMBOL
IMAGE_SYMBOL:
    .incbin IMAGE_PATH
    .section .note.GNU-stack, "", @progbits
