package wholefile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	for _, c := range []struct {
		text string
		err  error
		want string
	}{{"old", nil, "old"}, {string(make([]byte, 1<<20)), io.ErrShortWrite, "old"}, {"new", nil, "new"}} {
		err := Write(path, func(w io.Writer) error {
			_, err := io.WriteString(w, c.text)
			return errors.Join(err, c.err)
		})
		checked := Check(path)
		got, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(filepath.Dir(path))
		if !errors.Is(err, c.err) || checked != nil || string(got) != c.want || len(entries) != 1 {
			t.Errorf("%v, %v: %.9q among %v", err, checked, got, entries)
		}
	}
	if Check(filepath.Dir(path)) == nil || Check(filepath.Join(path+"-absent", "out")) == nil {
		t.Error("a folder, or a file in an absent one, passed the check")
	}
}
