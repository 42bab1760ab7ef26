//go:build !purego

#include "textflag.h"

// func markBlocksSSE2(b, text *byte, blocks int, delimiters uint64)
TEXT ·markBlocksSSE2(SB), NOSPLIT, $0-32
	MOVQ       b+0(FP), DI
	MOVQ       text+8(FP), SI
	MOVQ       blocks+16(FP), CX
	MOVQ       delimiters+24(FP), X0
	PUNPCKLQDQ X0, X0
	MOVQ       $0x0a0a0a0a0a0a0a0a, AX
	MOVQ       AX, X1
	PUNPCKLQDQ X1, X1

block:
	MOVOU    (SI), X2
	MOVO     X2, X3
	PCMPEQB  X0, X2
	PCMPEQB  X1, X3
	POR      X3, X2
	PMOVMSKB X2, AX
	MOVW     AX, (DI)
	ADDQ     $16, SI
	ADDQ     $2, DI
	DECQ     CX
	JNZ      block
	RET
