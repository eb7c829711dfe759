package schema

import (
	"errors"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrRunning means that another process holds the file's instance lock.
var ErrRunning = errors.New("another onekit is serving this file; stop it first")

// lockPath names a separate file, because SQLite has its own locks on the
// database. Links are resolved, so that two names for one file share one lock.
func lockPath(path string) string { return resolve(path) + ".lock" }

// resolve follows links, as SQLite does before it names the log.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func lock(path string) (*flock.Flock, error) {
	file := flock.New(lockPath(path), flock.SetPermissions(0o600))
	locked, err := file.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, ErrRunning
	}
	return file, nil
}
