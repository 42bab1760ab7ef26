package result

import (
	"maps"
	"slices"

	"github.com/dopag/dopag/dataset"
)

// Shape is what a query says of a numeric treatment, and of how its effect differs between units.
type Shape struct {
	// At has the doses, or the numbers of a condition, that the job asked for. Any others were picked from the data.
	At map[string][]float64 `json:"at,omitempty"`
	// Slope is that of a numeric treatment among all units, for the mean or the last level of the outcome.
	Slope *Slope `json:"slope,omitempty"`
	// Slopes has one for each level of the conditions and of the outcome, where there are several.
	Slopes []Slope `json:"slopes,omitempty"`
	Curves []Curve `json:"curves,omitempty"`
	// Differences compares the effects at the levels of the conditions.
	Differences *Differences `json:"differences,omitempty"`
	Variation   *Variation   `json:"variation,omitempty"`
}

// AllSlopes returns Slope, if there is one, and then those of Slopes that are not the same.
func (s Shape) AllSlopes() []Slope {
	if s.Slope == nil {
		return nil
	}
	return append([]Slope{*s.Slope}, slices.DeleteFunc(slices.Clone(s.Slopes), func(other Slope) bool {
		return len(other.Given) == 0 && maps.Equal(other.Outcome, s.Slope.Outcome)
	})...)
}

// Slope is the change in a mean or a chance for one unit more of the treatment.
type Slope struct {
	Given   Levels `json:"given,omitempty"`
	Outcome Levels `json:"outcome"`
	Value
	Naive *float64 `json:"naive,omitempty"`
	Companions
}

// Comparison names one effect of a query: the contrast of Do with Versus or, without those, the slope.
type Comparison struct {
	Do      Levels `json:"do,omitempty"`
	Versus  Levels `json:"versus,omitempty"`
	Outcome Levels `json:"outcome"`
}

// Curve is the mean outcome along a dose, or a comparison along a numeric condition.
type Curve struct {
	Along string `json:"along"`
	Given Levels `json:"given,omitempty"` // the other conditions
	Comparison
	Points []Point `json:"points"`
}

// Point is a curve at one number.
type Point struct {
	At float64 `json:"at"`
	// Share is the part of all units whose number is nearer to it than to the points beside it.
	Share float64 `json:"share"`
	Value
	Naive    *float64 `json:"naive,omitempty"`
	Adjusted *Value   `json:"adjusted,omitempty"`
}

// Differences says whether the effect is the same at all levels of the conditions.
type Differences struct {
	P    float64         `json:"p"` // tests that it is
	Rows []DifferenceRow `json:"rows"`
}

// DifferenceRow is a comparison at Given minus the same at Reference.
type DifferenceRow struct {
	Comparison
	Given     Levels `json:"given"`
	Reference Levels `json:"reference"`
	Value
}

// Variation says how the effect differs with the columns of `varies_by`.
type Variation struct {
	By []string `json:"by"`
	// P tests that the effect is the same for all.
	P float64 `json:"p"`
	// Status is the answer's or, where it rests on the adjusted value, at best uncertain.
	Status Status `json:"status"`
	// Effects has one entry for a slope or for two levels, and otherwise one for each contrast.
	Effects []VariedEffect `json:"effects"`
}

// VariedEffect is how one comparison differs between units. All but its model is measured on rows that did not fit it.
type VariedEffect struct {
	Comparison
	P       float64     `json:"p"`
	Ranking []Modifier  `json:"ranking"` // the most telling column first
	Uplift  []Uplift    `json:"uplift"`
	Model   EffectModel `json:"model"`
}

// Modifier is a column with which an effect may vary.
type Modifier struct {
	Column string  `json:"column"`
	Share  float64 `json:"share"` // of the variation that all the columns explain
	P      float64 `json:"p"`     // tests that the effect has no link with it, taken alone
	Groups []Group `json:"groups,omitempty"`
}

// Group is the effect among the units whose column meets a condition or, without one, among the rest.
type Group struct {
	When  *dataset.Condition `json:"when,omitempty"`
	Share float64            `json:"share"`
	Value
}

// Uplift is what it does to treat only the share of the units whose effect is predicted to be greatest.
type Uplift struct {
	Share  float64 `json:"share"`
	Effect Value   `json:"effect"` // among them
	Gain   Value   `json:"gain"`   // in the mean over all units, beyond treating as many at random
}

// EffectModel gives a unit's effect, as the intercept plus a value from each table.
type EffectModel struct {
	Intercept float64       `json:"intercept"`
	Tables    []EffectTable `json:"tables"`
}

// EffectTable has a value for each combination of the cells of its axes, of which the last changes fastest.
type EffectTable struct {
	Axes   []Axis    `json:"axes"`
	Values []float64 `json:"values"`
}

// Axis has a cell for each of Levels or, without those, for each range that Cuts make, with its lower end.
// A last cell has the missing values and the other levels.
type Axis struct {
	Column string    `json:"column"`
	Cuts   []float64 `json:"cuts,omitempty"`
	Dates  bool      `json:"dates,omitempty"` // the cuts are days since 1970
	Levels []string  `json:"levels,omitempty"`
}

// Shift changes a unit's dose x to Times·x + Plus, but not beyond AtLeast or AtMost.
type Shift struct {
	Times   float64  `json:"times"`
	Plus    float64  `json:"plus"`
	AtLeast *float64 `json:"at_least,omitempty"`
	AtMost  *float64 `json:"at_most,omitempty"`
}
