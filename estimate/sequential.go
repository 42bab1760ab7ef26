package estimate

import (
	"context"
	"fmt"

	"github.com/dopag/dopag/estimate/internal/sequential"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// Sequential adjusts in stages, for treatments of which an earlier one moves the covariates of a later one.
// It values levels of all the treatments, and policies that have a [Policy.Then] for each later stage.
type Sequential sequential.Options

// SequentialFit is a [Sequential] with its data and its propensities.
type SequentialFit = sequential.Fit

// Query returns e.Of.
func (e Sequential) Query() identify.Query { return e.Of }

// Variables returns the query's variables and the covariates.
func (e Sequential) Variables() pag.Set { return sequential.Options(e).Variables() }

// Key is the same for two sequences just if they are equal.
func (e Sequential) Key() string { return fmt.Sprintf("sequential %#v", e) }

// Fit fits the propensities of each stage.
func (e Sequential) Fit(ctx context.Context, s Sample) (Fit, error) {
	f, err := sequential.New(ctx, s, sequential.Options(e))
	return Fit{Valuer: f, Sequential: f}, err
}
