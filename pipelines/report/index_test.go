package report

import "testing"

func TestIndex(t *testing.T) {
	page := parse(t, writtenIndex(t, batch()))
	says(t, page, "header", "4 jobs", "1 failed", "3 identified", "3 uncertain")
	says(t, page, "#failures", oddLabels[4], "west.csv:7: <i>a</i> has 3 fields")
	says(t, page, "#gone", "1 job of the previous run did not come up R&D")
	says(t, page, "#warnings", "east Age is often missing")
	says(t, page, "#gates", "south usage is uncertain")
	says(t, page, "#jobs", "3 changes", "no change 1 gate failed", "result kept")
	if got, want := textOf(find(page, "#changes")...), "Since the previous run north usage: status was identified, and is now uncertain … and 2 more changes"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := attribute(find(find(page, "#jobs")[0], "a")[1], "href"), "./a:b%20%231%3F/100%25/report.html"; got != want {
		t.Errorf("link %q, want %q", got, want)
	}
	if firstRun := parse(t, writtenIndex(t, Index{Jobs: []Job{{Name: "a"}}})); find(firstRun, "#changes") != nil {
		t.Error("a first run is compared with something")
	}
}
