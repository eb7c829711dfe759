package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

type versionCommand struct{}

type version struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (versionCommand) Run(a *app) error {
	built, _ := debug.ReadBuildInfo()
	module := cmp.Or(built, &debug.BuildInfo{}).Main
	return show(a, version{cmp.Or(module.Version, "(devel)"), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}, func(p *page, v version) {
		p.line("onekit " + v.Version + " " + v.Go + " " + v.Platform)
	})
}
