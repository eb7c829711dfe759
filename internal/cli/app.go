package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"onekit/internal/catalog"
	"onekit/schema"
	"onekit/server/admin"
)

// Globals are the flags of every command.
type Globals struct {
	DB   string `setting:"ONEKIT_DB" default:"onekit.db" placeholder:"FILE" help:"The database; onekit.db by default."`
	JSON bool   `name:"json" help:"Print JSON instead of tables."`
}

// app is what each command's Run is given.
type app struct {
	ctx context.Context
	Process
	Globals
	sources *sources
}

// OperatorFlags are the flags of a command that changes something.
type OperatorFlags struct {
	Note string `placeholder:"TEXT" help:"Why, for the history."`
	By   string `placeholder:"NAME" help:"Who, for the history. Your login name by default."`
}

func (a *app) operator(flags OperatorFlags) admin.Operator {
	return admin.Operator{Name: cmp.Or(flags.By, a.Getenv("SUDO_USER"), a.Getenv("USER"), "cli"), Note: flags.Note}
}

func (a *app) open(mode schema.Mode, products *catalog.Catalog, work func(*admin.Admin) error) (err error) {
	db, err := schema.Open(a.ctx, a.DB, schema.Options{Mode: mode, Now: a.Now})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	service := admin.New(db)
	service.Products = products
	return work(service)
}

// view runs a query on the file, which it never writes to, and prints the result.
func view[T any](a *app, query func(*admin.Admin) (T, error), table func(*page, T)) error {
	return a.open(schema.ReadOnly, nil, func(service *admin.Admin) error {
		result, err := query(service)
		if err != nil {
			return err
		}
		return show(a, result, table)
	})
}

// change opens a file that must exist, so that a mistyped --db can't look like a success.
func (a *app) change(products *catalog.Catalog, work func(*admin.Admin) error) error {
	if a.noDatabase() {
		return fmt.Errorf("there is no %s; name the database with --db or ONEKIT_DB", a.DB)
	}
	return a.open(schema.ReadWrite, products, work)
}

// create is change for the commands that may come before the first start. It says when it makes the file.
func (a *app) create(products *catalog.Catalog, work func(*admin.Admin) error) error {
	isNew := a.noDatabase()
	return a.open(schema.ReadWrite, products, func(service *admin.Admin) error {
		if isNew {
			fmt.Fprintf(a.Stderr, "Started a new database, %s.\n", a.DB)
		}
		return work(service)
	})
}

// inScratch works on an empty database and removes it, for a command that must leave nothing behind before the first start.
func (a *app) inScratch(products *catalog.Catalog, work func(*admin.Admin) error) error {
	scratch, err := os.MkdirTemp("", "onekit")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	a.DB = filepath.Join(scratch, "onekit.db")
	return a.open(schema.ReadWrite, products, work)
}

func (a *app) noDatabase() bool {
	_, err := os.Stat(a.DB)
	return errors.Is(err, fs.ErrNotExist)
}

// act takes an action that needs no catalog, and prints its result.
func (a *app) act(action func(*admin.Admin) (admin.Result, error)) error {
	return a.change(nil, func(service *admin.Admin) error { return a.report(action(service)) })
}

func (a *app) report(result admin.Result, err error) error {
	if err != nil {
		return err
	}
	return show(a, result, func(p *page, result admin.Result) {
		for line := range strings.SplitSeq(result.Message, "\n") {
			p.line(line)
		}
	})
}

// ConfirmFlags are the flags of a command that asks first.
type ConfirmFlags struct {
	Yes bool `help:"Don't ask."`
}

// confirm asks before something that can't be undone.
func (a *app) confirm(question string, flags ConfirmFlags) error {
	if flags.Yes {
		return nil
	}
	fmt.Fprint(a.Stderr, question, " [y/N] ")
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.Stdin).ReadString('\n')
		typed <- line
	}()
	var answer string // none, or Ctrl-C, is no
	select {
	case answer = <-typed:
	case <-a.ctx.Done():
	}
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was changed; --yes answers for a script")
	}
	return nil
}
