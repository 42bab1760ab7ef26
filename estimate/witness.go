package estimate

import (
	"github.com/dopag/dopag/estimate/internal/witness"
	"github.com/dopag/dopag/identify"
	"github.com/dopag/dopag/pag"
)

// WitnessFit takes the witnesses of a treatment as instruments, to show how far a hidden cause may bias an estimate.
type WitnessFit = witness.Fit

// FitWitnesses fits the first stage for an estimate of q that reads some variables.
func FitWitnesses(s Sample, q identify.Query, w identify.Witnesses, read pag.Set) *WitnessFit {
	return witness.New(s, q, w, read)
}
