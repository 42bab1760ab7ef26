//go:build !purego

package delimited

// markBlocks fills b from whole blocks of 16 bytes of text, and returns how many bytes of b that makes.
func markBlocks(b bitmap, text []byte, delimiter byte) int {
	if blocks := len(text) / 16; blocks > 0 {
		markBlocksSSE2(&b[0], &text[0], blocks, uint64(delimiter)*everyByte)
	}
	return len(text) / 16 * 2
}

//go:noescape
func markBlocksSSE2(b, text *byte, blocks int, delimiters uint64)
