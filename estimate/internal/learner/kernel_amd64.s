//go:build !purego

#include "textflag.h"

// func addPairs(even, odd *histogram, codes []uint8, rows []moments)
TEXT ·addPairs(SB), NOSPLIT, $0-64
	MOVQ even+0(FP), R8
	MOVQ odd+8(FP), R9
	MOVQ codes_base+16(FP), SI
	MOVQ codes_len+24(FP), CX
	MOVQ rows_base+40(FP), DI
	SHRQ $1, CX
	JZ   done

pair:
	MOVBLZX (SI), AX
	MOVBLZX 1(SI), BX
	SHLL    $4, AX
	SHLL    $4, BX
	MOVUPD  (R8)(AX*1), X0
	MOVUPD  (R9)(BX*1), X1
	MOVUPD  (DI), X2
	MOVUPD  16(DI), X3
	ADDPD   X2, X0
	ADDPD   X3, X1
	MOVUPD  X0, (R8)(AX*1)
	MOVUPD  X1, (R9)(BX*1)
	ADDQ    $2, SI
	ADDQ    $32, DI
	DECQ    CX
	JNZ     pair

done:
	RET
