//go:build !purego

#include "textflag.h"

// loops.go defines what each function does. Here n is a positive number of
// items that fills whole vectors, and AX counts the items done.

// SUM adds the lanes of Z0 into AX.
#define SUM \
	VEXTRACTI64X4 $1, Z0, Y1 \
	VPADDQ        Y1, Y0, Y0 \
	VEXTRACTI128  $1, Y0, X1 \
	VPADDQ        X1, X0, X0 \
	VPSRLDQ       $8, X0, X1 \
	VPADDQ        X1, X0, X0 \
	VMOVQ         X0, AX

// BOTH loads a ∩ b from an offset in bytes.
#define BOTH(offset, z) \
	VMOVDQU64 offset(SI)(AX*8), z \
	VPANDQ    offset(DI)(AX*8), z, z

// func overlapAVX512(a, b, shifts *uint64, light, n int) int64
TEXT ·overlapAVX512(SB), NOSPLIT, $0-48
	MOVQ  a+0(FP), SI
	MOVQ  b+8(FP), DI
	MOVQ  shifts+16(FP), DX
	MOVQ  light+24(FP), BX
	MOVQ  n+32(FP), CX
	ANDQ  $-32, BX
	XORQ  AX, AX
	VPXOR X0, X0, X0
	JMP   moreLight

light:
	BOTH(0, Z1)
	BOTH(64, Z2)
	BOTH(128, Z3)
	BOTH(192, Z4)
	VPOPCNTQ Z1, Z1
	VPOPCNTQ Z2, Z2
	VPOPCNTQ Z3, Z3
	VPOPCNTQ Z4, Z4
	VPADDQ   Z1, Z2, Z1
	VPADDQ   Z3, Z4, Z3
	VPADDQ   Z1, Z3, Z1
	VPADDQ   Z1, Z0, Z0
	ADDQ     $32, AX

moreLight:
	CMPQ AX, BX
	JLT  light
	JMP  moreHeavy

heavy:
	BOTH(0, Z1)
	VPOPCNTQ Z1, Z1
	VPSLLVQ  (DX)(AX*8), Z1, Z1
	VPADDQ   Z1, Z0, Z0
	ADDQ     $8, AX

moreHeavy:
	CMPQ AX, CX
	JLT  heavy
	SUM
	MOVQ AX, ret+40(FP)
	VZEROUPPER
	RET

// func intersectAVX512(dst, a, b, shifts *uint64, light, n int) int64
TEXT ·intersectAVX512(SB), NOSPLIT, $0-56
	MOVQ  dst+0(FP), R8
	MOVQ  a+8(FP), SI
	MOVQ  b+16(FP), DI
	MOVQ  shifts+24(FP), DX
	MOVQ  light+32(FP), BX
	MOVQ  n+40(FP), CX
	ANDQ  $-16, BX
	XORQ  AX, AX
	VPXOR X0, X0, X0
	JMP   moreLight

light:
	BOTH(0, Z1)
	BOTH(64, Z2)
	VMOVDQU64 Z1, (R8)(AX*8)
	VMOVDQU64 Z2, 64(R8)(AX*8)
	VPOPCNTQ  Z1, Z1
	VPOPCNTQ  Z2, Z2
	VPADDQ    Z1, Z2, Z1
	VPADDQ    Z1, Z0, Z0
	ADDQ      $16, AX

moreLight:
	CMPQ AX, BX
	JLT  light
	JMP  moreHeavy

heavy:
	BOTH(0, Z1)
	VMOVDQU64 Z1, (R8)(AX*8)
	VPOPCNTQ  Z1, Z1
	VPSLLVQ   (DX)(AX*8), Z1, Z1
	VPADDQ    Z1, Z0, Z0
	ADDQ      $8, AX

moreHeavy:
	CMPQ AX, CX
	JLT  heavy
	SUM
	MOVQ AX, ret+48(FP)
	VZEROUPPER
	RET

// func markEqualAVX512(bitmap *uint64, codes *uint16, n int, level uint16)
TEXT ·markEqualAVX512(SB), NOSPLIT, $0-26
	MOVQ         bitmap+0(FP), DI
	MOVQ         codes+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVWLZX      level+24(FP), BX
	VPBROADCASTW BX, Z0
	XORQ         AX, AX

loop:
	VPCMPEQW (SI), Z0, K1
	VPCMPEQW 64(SI), Z0, K2
	KMOVD    K1, (DI)(AX*8)
	KMOVD    K2, 4(DI)(AX*8)
	ADDQ     $128, SI
	INCQ     AX
	CMPQ     AX, CX
	JLT      loop
	VZEROUPPER
	RET

// func appendDigitAVX512(numbers, codes *uint16, n int, base uint16)
TEXT ·appendDigitAVX512(SB), NOSPLIT, $0-26
	MOVQ         numbers+0(FP), DI
	MOVQ         codes+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVWLZX      base+24(FP), BX
	VPBROADCASTW BX, Z0
	XORQ         AX, AX

loop:
	VPMULLW   (DI)(AX*2), Z0, Z1
	VPADDW    (SI)(AX*2), Z1, Z1
	VMOVDQU64 Z1, (DI)(AX*2)
	ADDQ      $32, AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET

// func divertMissingAVX512(numbers, codes *uint16, n int, spare uint16)
TEXT ·divertMissingAVX512(SB), NOSPLIT, $0-26
	MOVQ         numbers+0(FP), DI
	MOVQ         codes+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVWLZX      spare+24(FP), BX
	VPBROADCASTW BX, Z0
	VPTERNLOGD   $0xff, Z1, Z1, Z1 // all ones: Missing
	XORQ         AX, AX

loop:
	VPCMPEQW  (SI)(AX*2), Z1, K1
	VMOVDQU16 Z0, K1, (DI)(AX*2)
	ADDQ      $32, AX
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

// func packAVX512(words *uint64, codes *uint16, n int, levels, shift uint64)
TEXT ·packAVX512(SB), NOSPLIT, $0-40
	MOVQ         words+0(FP), DI
	MOVQ         codes+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         levels+24(FP), BX
	VPBROADCASTQ BX, Z0
	MOVQ         shift+32(FP), BX
	VPBROADCASTQ BX, Z1
	XORQ         AX, AX

loop:
	VPMOVZXWQ (SI)(AX*2), Z2
	VPMINUQ   Z0, Z2, Z2
	VPSLLVQ   Z1, Z2, Z2
	VPORQ     (DI)(AX*8), Z2, Z2
	VMOVDQU64 Z2, (DI)(AX*8)
	ADDQ      $8, AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET

// func unpackAVX512(codes *uint16, words *uint64, n int, levels, shift, mask uint64)
TEXT ·unpackAVX512(SB), NOSPLIT, $0-48
	MOVQ         codes+0(FP), DI
	MOVQ         words+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         levels+24(FP), BX
	VPBROADCASTQ BX, Z0
	MOVQ         shift+32(FP), BX
	VPBROADCASTQ BX, Z1
	MOVQ         mask+40(FP), BX
	VPBROADCASTQ BX, Z2
	VPTERNLOGD   $0xff, Z3, Z3, Z3 // all ones: Missing
	XORQ         AX, AX

loop:
	VMOVDQU64 (SI)(AX*8), Z4
	VPSRLVQ   Z1, Z4, Z4
	VPANDQ    Z2, Z4, Z4
	VPCMPEQQ  Z0, Z4, K1
	VMOVDQA64 Z3, K1, Z4
	VPMOVQW   Z4, (DI)(AX*2)
	ADDQ      $8, AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET

// func extremesAVX512(lanes *[2][vectorCodes]uint16, codes *uint16, n int)
TEXT ·extremesAVX512(SB), NOSPLIT, $0-24
	MOVQ       lanes+0(FP), DI
	MOVQ       codes+8(FP), SI
	MOVQ       n+16(FP), CX
	VPXOR      X0, X0, X0
	VPXOR      X1, X1, X1
	VPTERNLOGD $0xff, Z2, Z2, Z2 // all ones: -1
	XORQ       AX, AX

loop:
	VMOVDQU64 (SI)(AX*2), Z3
	VPMAXUW   Z3, Z0, Z0
	VPSUBW    Z2, Z3, Z3
	VPMAXUW   Z3, Z1, Z1
	ADDQ      $32, AX
	CMPQ      AX, CX
	JLT       loop
	VMOVDQU64 Z0, (DI)
	VMOVDQU64 Z1, 64(DI)
	VZEROUPPER
	RET
