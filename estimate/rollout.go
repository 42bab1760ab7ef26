package estimate

import (
	"context"
	"fmt"

	"github.com/dopag/dopag/estimate/internal/rollout"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// Rollout gives the effect on the treated by difference in differences, in a table with units and times.
// Its targets must be among the rows at the level On.
type Rollout rollout.Options

// RolloutFit is a [Rollout] with its data.
type RolloutFit = rollout.Fit

// Query returns e.Of.
func (e Rollout) Query() identify.Query { return e.Of }

// Variables returns the query's variables, the covariates and the groups.
func (e Rollout) Variables() pag.Set { return rollout.Options(e).Variables() }

// Key is the same for two rollouts just if they are equal.
func (e Rollout) Key() string { return fmt.Sprintf("rollout %#v", e) }

// Fit fits the chances of starting.
func (e Rollout) Fit(ctx context.Context, s Sample) (Fit, error) {
	f, err := rollout.New(ctx, s, rollout.Options(e))
	return Fit{Valuer: f, Rollout: f}, err
}
