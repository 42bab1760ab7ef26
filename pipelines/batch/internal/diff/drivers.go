package diff

import "github.com/dopag/dopag/pipelines/result"

// roles returns that of each column in each ranking of drivers.
func roles(r *result.Result) map[string]string {
	found := map[string]string{}
	for _, d := range r.Drivers {
		for _, c := range d.Columns {
			found["the role of "+c.Variable+" in "+d.Name] = string(c.Role)
		}
	}
	return found
}
