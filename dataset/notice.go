package dataset

// A Notice is something about the data that the user should know, but that
// does not stop the work.
type Notice struct {
	Code    NoticeCode `json:"code"`
	Columns []string   `json:"columns"`
	Message string     `json:"message"`
}

// A NoticeCode is the kind of a Notice.
type NoticeCode string

// The kinds of notice. Screen gives the first two, and loading the rest.
const (
	ConstantColumn  NoticeCode = "constant_column"
	CopiedColumns   NoticeCode = "copied_columns"
	MissingValues   NoticeCode = "missing_values"
	SuspectedMarker NoticeCode = "suspected_marker"
	SimilarLabels   NoticeCode = "similar_labels"
	StrayLabel      NoticeCode = "stray_label"
	ManyLevels      NoticeCode = "many_levels"
	UnusedLevels    NoticeCode = "unused_levels"
	RowID           NoticeCode = "row_id"
	HiddenRows      NoticeCode = "hidden_rows"
	UnusedMarker    NoticeCode = "unused_marker"
	GuessedTime     NoticeCode = "guessed_time"
	FewerBins       NoticeCode = "fewer_bins"
)
