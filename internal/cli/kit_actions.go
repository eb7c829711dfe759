package cli

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"

	"onekit/server/admin"
)

// kitActionCommands makes a subcommand of each of admin.KitActions. kong reads subcommands only from a struct's fields.
func kitActionCommands() (commands kong.Plugins) {
	for _, action := range admin.KitActions {
		help := action.Summary + "."
		if action.Bulk != nil {
			help = action.Summary + ", or all that match."
		}
		if action.Confirm != "" {
			help += " Asks first."
		}
		holder := reflect.New(reflect.StructOf([]reflect.StructField{{
			Name: "Command", Type: reflect.TypeFor[kitAction](), Tag: reflect.StructTag(fmt.Sprintf(`cmd:"" name:%q help:%q`, action.Name, help)),
		}}))
		holder.Elem().Field(0).Addr().Interface().(*kitAction).declare(action)
		commands = append(commands, holder.Interface())
	}
	return commands
}

// kitAction is the command of one action. Plugins points at those of the other fields that it has arguments and flags for.
type kitAction struct {
	kong.Plugins
	OperatorFlags

	action admin.KitAction
	one    struct {
		Kit string `arg:"" help:"The order's id or name. An order's second kit is ID-2."`
	}
	oneOrAll struct {
		Kit string `arg:"" optional:"" help:"The order's id or name. An order's second kit is ID-2."`
	}
	request admin.KitRequest
	bulk    admin.BulkRequest
	confirm ConfirmFlags
}

func (c *kitAction) declare(action admin.KitAction) {
	c.action, c.request = action, action.NewRequest()
	c.Plugins = kong.Plugins{&c.one, c.request}
	if action.Bulk != nil {
		c.bulk = action.Bulk()
		c.Plugins = kong.Plugins{&c.oneOrAll, c.request, c.bulk}
	}
	if action.Confirm != "" {
		c.Plugins = append(c.Plugins, &c.confirm)
	}
}

func (c *kitAction) Help() string { return c.action.Detail }

func (c *kitAction) Run(a *app) (err error) {
	ref, by := c.one.Kit+c.oneOrAll.Kit, a.operator(c.OperatorFlags)
	if c.bulk != nil && ref != "" && !reflect.ValueOf(c.bulk).Elem().IsZero() {
		return errors.New("name either a kit, or the flags that select many")
	}
	if ref == "" && c.request.HasVersion() {
		return errors.New("--if-version needs a kit")
	}
	return a.change(nil, func(service *admin.Admin) error {
		if c.bulk != nil && ref == "" {
			return a.report(c.bulk.Run(a.ctx, service, by, func(kits []admin.Kit) error { return c.askOfAll(a, kits) }))
		}
		if c.action.Confirm != "" {
			if err := c.ask(a, service, ref); err != nil {
				return err
			}
		}
		return a.report(service.ActOnKit(a.ctx, by, ref, c.request))
	})
}

// ask shows the kit and asks, unless the action is going to be refused. The answer holds only for the kit as shown.
func (c *kitAction) ask(a *app, service *admin.Admin, ref string) error {
	k, err := service.Kit(a.ctx, ref)
	if !c.request.HasVersion() {
		c.request.SetSeen(admin.Seen{Version: k.Version})
	}
	if err != nil || !slices.Contains(k.Actions, c.action.Name) {
		return err
	}
	p := newPage(a.Stderr)
	p.line("Kit " + k.Ref + " is " + joinFilled(": ", string(k.State), k.Why) + ".")
	if printCandidates(p, k.Candidates); k.ResendToken != "" && len(k.Candidates) == 0 {
		p.line("Tasso's listing shows no candidate, but it may lag. Look in Tasso's portal first.")
	}
	return errors.Join(p.Flush(), a.confirm(c.action.Confirm, c.confirm))
}

// askOfAll shows the kits of an action on many, and asks once.
func (c *kitAction) askOfAll(a *app, kits []admin.Kit) error {
	p := newPage(a.Stderr)
	printKits(p, kits)
	p.section("Tasso's listing has no order for " + admin.Count(len(kits), "kit") + ", but it may lag. Look in Tasso's portal first.")
	return errors.Join(p.Flush(), a.confirm(c.action.Confirm, c.confirm))
}
