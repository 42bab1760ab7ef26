package plan

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dopag/dopag/dataset"
	"github.com/dopag/dopag/pipelines/config"
)

const longestName = 100 // bytes, before the hash

var (
	comparisons = strings.NewReplacer("<=", "le", ">=", "ge", "<", "lt", ">", "gt")
	unsafeName  = regexp.MustCompile(`^-|[^\pL\pM\pN_=+-]+`)
	deviceName  = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`) // on Windows
)

// plainName is the job's label without the characters that a folder's name should not have. Other labels may give it too.
func plainName(job config.Job) string {
	return unsafeName.ReplaceAllString(comparisons.Replace(job.Label), "_")
}

// HashedName is a name for the job's folder that no other label gives. Stored folders have it, so it must not change.
func HashedName(job config.Job) string {
	plain, hash := plainName(job), sha256.Sum256(fmt.Append(nil, job.Label, job.Segment))
	return fmt.Sprintf("%s-%x", strings.ToValidUTF8(plain[:min(len(plain), longestName)], ""), hash[:4])
}

// FolderNames lists the names that a run of any release may have given the job's folder.
func FolderNames(job config.Job) []string {
	if job.Label == "" {
		return []string{job.Name}
	}
	return slices.Compact(slices.Sorted(slices.Values([]string{job.Name, plainName(job), HashedName(job)})))
}

// FoldName is equal for two names that some file systems take for one.
func FoldName(name string) string { return strings.ToLower(dataset.Clean(name)) }

// ownName depends on the job alone: its plain name if that spells the label in full, and else its hashed one.
func ownName(job config.Job) string {
	plain := plainName(job)
	// The slashes of a glob's match are no part of any file's name.
	spelled := plain == strings.ReplaceAll(job.Label, "/", "_")
	for _, level := range job.Segment {
		spelled = spelled && !strings.Contains(level, "/")
	}
	if !spelled || len(plain) > longestName || deviceName.MatchString(plain) {
		return HashedName(job)
	}
	return plain
}

// nameFolders makes each job's name its label, and gives it a folder's name. Where two are the same but for
// case, both get their hashed names; package batch lets a job that has a folder keep it.
func nameFolders(jobs []config.Job) {
	uses := map[string]int{}
	for i := range jobs {
		jobs[i].Label = jobs[i].Name
		jobs[i].Name = ownName(jobs[i])
		uses[FoldName(jobs[i].Name)]++
	}
	taken := map[string]bool{}
	for i, job := range jobs {
		name := job.Name
		if uses[FoldName(name)] > 1 {
			name = HashedName(job)
		}
		// Only files that differ in nothing but their extension still clash.
		for stem, n := name, 2; taken[FoldName(name)]; n++ {
			name = fmt.Sprintf("%s-%d", stem, n)
		}
		jobs[i].Name, taken[FoldName(name)] = name, true
	}
}
