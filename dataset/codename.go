package dataset

// NamesCode reports whether a column's name suggests that its whole numbers are ids or codes, and no quantity.
func NamesCode(column string) bool { return idName.MatchString(column) || codeName.MatchString(column) }
