package plan

import (
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pipelines/config"
	"github.com/dopag/dopag/pipelines/result"
)

// GraphIsAClass is the code of the reason that a DAG under `graph` was not taken as drawn.
const GraphIsAClass result.Code = "graph_is_a_class"

// Suggestion words s for a result, with the lines that would declare it in a job.
func Suggestion(s identify.Suggestion) result.Reason {
	return result.Reason{Code: result.Code(s.Kind), Message: s.Message, Declare: config.Declare(s.Statement, s.Knowledge.Names())}
}
