// Package cli is onekit's commands and settings.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"onekit/internal/remote"
)

// Process is what a command gets from its surroundings.
type Process struct {
	Args           []string
	Getenv         func(string) string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Now            func() time.Time // time.Now if nil
}

type commands struct {
	Globals

	Demo   demoCommand   `cmd:"" group:"Start" help:"Play a short story against simulated vendors. Needs no settings."`
	Init   initCommand   `cmd:"" group:"Start" help:"Write a commented .env and catalog.csv. Overwrites nothing."`
	Doctor doctorCommand `cmd:"" group:"Start" help:"Check the settings, the vendors and this machine. Orders nothing."`
	Serve  serveCommand  `cmd:"" group:"Start" help:"Run the service."`

	Webhooks webhooksCommand `cmd:"" group:"Start" help:"List or register our webhooks at Shopify and Recharge."`

	Status        statusCommand        `cmd:"" group:"Operate" help:"Show the service on one screen."`
	Problems      problemsCommand      `cmd:"" group:"Operate" help:"List or resolve what needs a person."`
	Search        searchCommand        `cmd:"" group:"Operate" help:"Find subscribers and kits."`
	Explain       explainCommand       `cmd:"" group:"Operate" help:"Tell the story of an order or a person."`
	Kits          kitsCommand          `cmd:"" group:"Operate" help:"See kits and act on them."`
	Catalog       catalogCommand       `cmd:"" group:"Operate" help:"See which products are kits, and mark those that are not."`
	Subscribers   subscribersCommand   `cmd:"" group:"Operate" help:"See, change, import and export subscribers."`
	Deliveries    deliveriesCommand    `cmd:"" group:"Operate" help:"See and replay stored webhooks."`
	Notifications notificationsCommand `cmd:"" group:"Operate" help:"See and resend alerts, events and notices."`
	Pause         pauseCommand         `cmd:"" group:"Operate" help:"Stop all changes to the outside. Webhooks are still taken in."`
	Resume        resumeCommand        `cmd:"" group:"Operate" help:"End a pause."`

	Audit   auditCommand   `cmd:"" group:"The file" help:"Check the file's integrity and the promises."`
	Backup  backupCommand  `cmd:"" group:"The file" help:"Write a checked copy, even under load."`
	Restore restoreCommand `cmd:"" group:"The file" help:"Put a backup in place, paused. Keeps the file that it replaces."`
	Console consoleCommand `cmd:"" group:"The file" help:"Browse a file, read-only, on this machine."`

	Version versionCommand `cmd:"" help:"Print the version."`
}

// Main runs the process's command line and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal a second one kills, for a person who can't wait for the shutdown.
	context.AfterFunc(ctx, stop)
	return Run(ctx, Process{Args: os.Args[1:], Getenv: os.Getenv, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
}

// Run runs one command. It returns 0, 1 if the command failed, or 2 if it was not understood.
func Run(ctx context.Context, process Process) int {
	fail := func(code int, err error) int {
		fmt.Fprintln(process.Stderr, "onekit:", printable(remote.Explain(err), "\n"))
		return code
	}
	settings := newSources(process.Getenv)
	line := commands{Kits: kitsCommand{Plugins: kitActionCommands()}}
	var helped bool
	parser := kong.Must(&line,
		kong.Name("onekit"),
		kong.Description("Ships exactly one kit for each one paid for, and moves each subscriber one panel per charge.\n\nSettings come from the environment, then from .env."),
		kong.IgnoreFields(otherCommands(process.Args)...),
		kong.Writers(process.Stdout, process.Stderr),
		kong.Exit(func(int) { helped = true }),
		kong.Resolvers(kong.ResolverFunc(settings.resolve)),
		kong.PostBuild(addExamples),
		kong.ValueFormatter(describeFlag),
		kong.ConfigureHelp(kong.HelpOptions{NoExpandSubcommands: true, Compact: true, FlagsLast: true}),
	)
	if len(process.Args) == 0 {
		process.Args = []string{"--help"}
	}
	parsed, err := parser.Parse(process.Args)
	if helped {
		return 0
	}
	if err != nil {
		return fail(2, fmt.Errorf("%w\nSee `%s --help`", err, commandPath(err, process.Args)))
	}
	if settings.err != nil && settings.consulted {
		return fail(1, settings.err)
	}
	if err := parsed.Run(&app{ctx: ctx, Process: process, Globals: line.Globals, sources: settings}); err != nil {
		return fail(1, err)
	}
	return 0
}

// otherCommands returns a pattern for the commands that args do not begin with, or none if they
// begin with no command. Building their grammar would take longer than most commands run.
func otherCommands(args []string) []string {
	var all []string
	for field := range reflect.TypeFor[commands]().Fields() {
		if !field.Anonymous {
			all = append(all, field.Name)
		}
	}
	named := slices.IndexFunc(all, func(name string) bool { return len(args) > 0 && args[0] == strings.ToLower(name) })
	if named < 0 {
		return nil
	}
	return []string{`^commands\.(` + strings.Join(slices.Delete(all, named, named+1), "|") + ")$"}
}

// commandPath is the command line as far as it was understood, without a default that nobody typed.
func commandPath(err error, args []string) string {
	words := []string{"onekit"}
	if misread, ok := errors.AsType[*kong.ParseError](err); ok && misread.Context != nil {
		for _, step := range misread.Context.Path {
			if step.Command != nil && slices.Contains(args, step.Command.Name) {
				words = append(words, step.Command.Name)
			}
		}
	}
	return strings.Join(words, " ")
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
