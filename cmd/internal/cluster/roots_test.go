package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dopag/dopag/pipelines/config"
)

func (s *site) link(name, target string) {
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	s.must(os.Symlink(target, s.path(name)))
}

func (s *site) tree() (paths []string) {
	s.must(filepath.WalkDir(s.dir, func(path string, _ os.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

func TestRootsFollowLinksAndDots(t *testing.T) {
	s := newSite(t, "")
	s.write("root/a/b/file", "")
	s.write("root-too/file", "")
	s.link("alias", "root")
	s.link("root/in", "a/b")
	s.link("root/a/b/top", "../..")
	s.link("root/away", "../root-too")
	s.link("root/dangling", s.path("nothing/yet"))
	s.link("root/loop", "loop")
	roots, err := NewRoots(s.path("alias"))
	s.must(err)
	for path, want := range map[string]bool{
		"root": true, "root/new/folder": true, "root/in/file": true, "alias/a": true, "root/a/../a/b": true, "root/*.csv": true,
		"root-too/file": false, "root/..": false, "root/away/file": false, "root/away/new": false, "root/dangling": false, "root/loop": false,
		"root/new/../away":     false,
		"root/a/b/top/../file": false, // inside to the eye
		"root/in/../../file":   false, // inside to the system
	} {
		if err := roots.admit(s.dir + "/" + path); (err == nil) != want {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if roots.admit("root") == nil || roots.admitTrees(s.path("root/a")) == nil {
		t.Error("a relative path, or a link that a link leads to, was admitted")
	}
	if _, err := NewRoots(s.path("root/a/b/file")); err == nil {
		t.Error("a file is a root")
	}
}

func TestARunStaysUnderTheRoots(t *testing.T) {
	data := func(path string) string { return fmt.Sprintf("by: Region\ndata: {path: %q}%s", path, question) }
	for name, arrange := range map[string]func(s, outside *site, o *Order){
		"job file": func(_, outside *site, o *Order) { o.Request.File = outside.order(whole).Request.File },
		"output":   func(_, outside *site, o *Order) { o.Request.Out = outside.path("new") },
		"baseline": func(_, outside *site, o *Order) { o.Request.Baseline = outside.path("earlier") },
		"data":     func(s, outside *site, _ *Order) { s.write("job.yaml", data(outside.path("log.csv"))) },
		"dots": func(s, outside *site, _ *Order) {
			s.write("job.yaml", data("../"+filepath.Base(outside.dir)+"/log.csv"))
		},
		"pattern": func(s, _ *site, _ *Order) { s.write("job.yaml", data("../*/log.csv")) },
		"graph": func(s, outside *site, _ *Order) {
			s.write("job.yaml", byRegion+"graph: {path: "+outside.path("g.dot")+"}")
		},
		"knowledge": func(s, outside *site, _ *Order) {
			s.write("job.yaml", byRegion+"knowledge: {file: "+outside.path("k.txt")+"}")
		},
		"partition": func(s, outside *site, _ *Order) {
			s.write("job.yaml", data("parts"))
			s.link("parts/day=1/more", outside.dir)
		},
		"linked output":    func(s, outside *site, _ *Order) { s.link("out", outside.dir) },
		"linked workspace": func(s, outside *site, _ *Order) { s.link("out/.dopag", outside.dir) },
		"linked segment":   func(s, outside *site, _ *Order) { s.link("out/Region="+secret+"1", outside.dir) },
		"linked lock":      func(s, outside *site, _ *Order) { s.link("out/.dopag/lock", outside.path("new")) },
	} {
		t.Run(name, func(t *testing.T) {
			s, outside := newSite(t, byRegion), newSite(t, byRegion)
			outside.write("earlier/summary.json", "{}")
			before, o := outside.tree(), s.order(whole)
			if arrange(s, outside, &o); name != "job file" {
				o.Request.File = s.order(whole).Request.File
			}
			_, err, _ := simulate(s.worker()).run(o)
			if _, ok := errors.AsType[*config.Error](err); !ok || !slices.Equal(outside.tree(), before) {
				t.Fatalf("got the error %v, and outside %v", err, outside.tree())
			}
			s.contains(err.Error(), "outside the worker's roots")
		})
	}
}

func TestEachUnitChecksItsPathsAgain(t *testing.T) {
	for _, name := range []string{"log.csv", "out/Region=" + secret + "0"} {
		s, outside := newSite(t, byRegion), newSite(t, "")
		h := s.hand().survey(whole)
		s.must(os.RemoveAll(s.path(name)))
		s.link(name, outside.path(name))
		if _, err := h.try(startActivity, unit{MaxBlocks: 1}); err == nil || len(s.results("out"))+len(outside.results("out")) > 0 {
			t.Errorf("with %s linked, got %v", name, err)
		}
	}
}
