# A DOS program that sends each packet on IPX socket 0x4545 back, with its first letter as a capital.
.code16
.intel_syntax noprefix
    xor bx, bx              # open a socket
    xor al, al
    mov dx, 0x4545
    int 0x7A
again:
    mov word ptr [count], 576
    mov bx, 4               # listen
    call wait_for
    mov si, offset packet + 18
    mov di, offset packet + 6
    mov cx, 12
    rep movsb               # its source is now its destination
    and byte ptr [packet + 30], 0xDF
    mov ax, [packet + 2]
    xchg al, ah
    mov [count], ax
    mov bx, 3               # send
    call wait_for
    jmp again

wait_for:
    mov [frame], cs
    mov si, offset block
    int 0x7A
1:  hlt
    cmp byte ptr [block + 8], 0
    jne 1b
    ret

block:                      # an event control block, with one fragment
    .fill 10
    .word 0x4545
    .fill 22
    .word 1, packet
frame: .word 0
count: .word 0
packet:
