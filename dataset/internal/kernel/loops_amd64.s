//go:build !purego

#include "textflag.h"

// loops.go defines what each function does. Here n is a positive number of
// items that fills whole vectors, and AX counts the items done.

// SPREAD fills y with copies of the 16 bits in BX. x is its lower half.
#define SPREAD(x, y) \
	VMOVD        BX, x \
	VPBROADCASTW x, y

// func markEqualAVX2(bitmap *uint64, codes *uint16, n int, level uint16)
TEXT ·markEqualAVX2(SB), NOSPLIT, $0-26
	MOVQ    bitmap+0(FP), DI
	MOVQ    codes+8(FP), SI
	MOVQ    n+16(FP), CX
	MOVWLZX level+24(FP), BX
	SPREAD(X0, Y0)
	SHLQ    $1, CX // half a word at a time
	XORQ    AX, AX

loop:
	VPCMPEQW  (SI), Y0, Y1
	VPCMPEQW  32(SI), Y0, Y2
	VPACKSSWB Y2, Y1, Y1
	VPERMQ    $0xd8, Y1, Y1 // packing interleaves the halves
	VPMOVMSKB Y1, BX
	MOVL      BX, (DI)(AX*4)
	ADDQ      $64, SI
	INCQ      AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET

// func appendDigitAVX2(numbers, codes *uint16, n int, base uint16)
TEXT ·appendDigitAVX2(SB), NOSPLIT, $0-26
	MOVQ    numbers+0(FP), DI
	MOVQ    codes+8(FP), SI
	MOVQ    n+16(FP), CX
	MOVWLZX base+24(FP), BX
	SPREAD(X0, Y0)
	XORQ    AX, AX

loop:
	VPMULLW (DI)(AX*2), Y0, Y1
	VPADDW  (SI)(AX*2), Y1, Y1
	VMOVDQU Y1, (DI)(AX*2)
	ADDQ    $16, AX
	CMPQ    AX, CX
	JLT     loop
	VZEROUPPER
	RET

// func divertMissingAVX2(numbers, codes *uint16, n int, spare uint16)
TEXT ·divertMissingAVX2(SB), NOSPLIT, $0-26
	MOVQ     numbers+0(FP), DI
	MOVQ     codes+8(FP), SI
	MOVQ     n+16(FP), CX
	MOVWLZX  spare+24(FP), BX
	SPREAD(X0, Y0)
	VPCMPEQW Y1, Y1, Y1 // all ones: Missing
	XORQ     AX, AX

loop:
	VPCMPEQW  (SI)(AX*2), Y1, Y2
	VMOVDQU   (DI)(AX*2), Y3
	VPBLENDVB Y2, Y0, Y3, Y3
	VMOVDQU   Y3, (DI)(AX*2)
	ADDQ      $16, AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET

// SCATTER adds the weight of row AX+i to its cell in a table.
#define SCATTER(i, table) \
	MOVWLZX (2*i)(SI)(AX*2), BX \
	MOVQ    (8*i)(DI)(AX*8), DX \
	LEAQ    (table)(BX*8), BX   \
	ADDQ    DX, (BX)

// func scatterAMD64(tables *int64, stride int, numbers *uint16, weights *int64, n int)
TEXT ·scatterAMD64(SB), NOSPLIT, $0-40
	MOVQ tables+0(FP), R8
	MOVQ stride+8(FP), BX
	MOVQ numbers+16(FP), SI
	MOVQ weights+24(FP), DI
	MOVQ n+32(FP), CX
	LEAQ (R8)(BX*8), R9
	LEAQ (R9)(BX*8), R10
	LEAQ (R10)(BX*8), R11
	XORQ AX, AX

loop:
	SCATTER(0, R8)
	SCATTER(1, R9)
	SCATTER(2, R10)
	SCATTER(3, R11)
	ADDQ $4, AX
	CMPQ AX, CX
	JLT  loop
	RET

// func packAVX2(words *uint64, codes *uint16, n int, levels, shift uint64)
TEXT ·packAVX2(SB), NOSPLIT, $0-40
	MOVQ         words+0(FP), DI
	MOVQ         codes+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         levels+24(FP), BX
	VMOVQ        BX, X0
	VPBROADCASTQ X0, Y0
	VMOVQ        shift+32(FP), X1
	XORQ         AX, AX

loop:
	VPMOVZXWQ (SI)(AX*2), Y2
	VPMINUD   Y0, Y2, Y2
	VPSLLQ    X1, Y2, Y2
	VPOR      (DI)(AX*8), Y2, Y2
	VMOVDQU   Y2, (DI)(AX*8)
	ADDQ      $4, AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET

// func unpackAVX2(codes *uint16, words *uint64, n int, levels, shift, mask uint64)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-48
	MOVQ         codes+0(FP), DI
	MOVQ         words+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         levels+24(FP), BX
	SPREAD(X0, Y0)
	VMOVQ        shift+32(FP), X1
	MOVQ         mask+40(FP), BX
	VMOVQ        BX, X2
	VPBROADCASTQ X2, Y2
	XORQ         AX, AX

loop:
	VMOVDQU      (SI)(AX*8), Y3
	VPSRLQ       X1, Y3, Y3
	VPAND        Y2, Y3, Y3
	VEXTRACTI128 $1, Y3, X4
	VPACKUSDW    X4, X3, X3
	VPACKUSDW    X3, X3, X3
	VPCMPEQW     X0, X3, X4 // all ones is Missing
	VPOR         X4, X3, X3
	VMOVQ        X3, (DI)(AX*2)
	ADDQ         $4, AX
	CMPQ         AX, CX
	JLT          loop
	VZEROUPPER
	RET

// func extremesAVX2(lanes *[2][vectorCodes]uint16, codes *uint16, n int)
TEXT ·extremesAVX2(SB), NOSPLIT, $0-24
	MOVQ     lanes+0(FP), DI
	MOVQ     codes+8(FP), SI
	MOVQ     n+16(FP), CX
	VPXOR    X0, X0, X0
	VPXOR    X1, X1, X1
	VPCMPEQW Y2, Y2, Y2 // all ones: -1
	XORQ     AX, AX

loop:
	VMOVDQU (SI)(AX*2), Y3
	VPMAXUW Y3, Y0, Y0
	VPSUBW  Y2, Y3, Y3
	VPMAXUW Y3, Y1, Y1
	ADDQ    $16, AX
	CMPQ    AX, CX
	JLT     loop
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VZEROUPPER
	RET
