//go:build !amd64 || purego

package delimited

// markBlocks leaves all of the text to the loop in markEnds.
func markBlocks(bitmap, []byte, byte) int { return 0 }
