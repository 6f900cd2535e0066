// Puts the file IMAGE_PATH at IMAGE_SYMBOL, in IMAGE_SECTION.
    .section IMAGE_SECTION, "a"
    .balign 8
    .globl IMAGE_SYMBOL
    .hidden IMAGE_SYMBOL
IMAGE_SYMBOL:
    .incbin IMAGE_PATH
    .section .note.GNU-stack, "", @progbits
