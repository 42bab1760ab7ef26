package inference

import "fmt"

// Resampling says how to measure sampling error.
type Resampling struct {
	Resamples int     // 0 leaves every Interval nil
	Level     float64 // the coverage asked for, such as 0.95
	Seed      uint64
}

// Check returns the first fault of r.
func (r Resampling) Check() error {
	switch {
	case r.Resamples < 0:
		return fmt.Errorf("resamples is %d, and must be 0 or more", r.Resamples)
	case r.Resamples > 0 && !(0 < r.Level && r.Level < 1):
		return fmt.Errorf("level is %g, and must lie between 0 and 1, such as 0.95", r.Level)
	}
	return nil
}
