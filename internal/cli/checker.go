package cli

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"onekit/tasso"
)

// checker converts settings and collects their faults. It never quotes a value that could be a secret.
type checker struct{ faults []string }

func (c *checker) fault(format string, args ...any) {
	c.faults = append(c.faults, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n    "))
}

func (c *checker) require(ok bool, fault string) {
	if !ok {
		c.fault("%s", fault)
	}
}

func (c *checker) err() error {
	if len(c.faults) == 0 {
		return nil
	}
	slices.Sort(c.faults)
	return fmt.Errorf("the settings need attention:\n  - %s\nThey come from the environment, then from .env, which `onekit init` writes", strings.Join(c.faults, "\n  - "))
}

func (c *checker) required(name, value string) string {
	c.require(value != "", name+" is not set")
	return value
}

// together checks that all of the values are set, or none.
func (c *checker) together(names string, values ...string) {
	c.require(!slices.Contains(values, "") || strings.Join(values, "") == "", names+" must be set together")
}

func (c *checker) duration(name, value string, least time.Duration) time.Duration {
	d, err := time.ParseDuration(value)
	if err != nil {
		c.fault("%s must be a duration such as 30s, 15m or 4h, not %q", name, value)
	} else if d < least {
		c.fault("%s must be %s or more, not %s", name, least, value)
	}
	return d
}

func (c *checker) rate(name, value string) float64 {
	n, err := strconv.ParseFloat(value, 64)
	if positive := n > 0 && n < 1e9; err != nil || !positive {
		c.fault("%s must be a number of calls a second above 0, not %q", name, value)
	}
	return n
}

func (c *checker) count(name, value string, least int) int {
	n, err := strconv.Atoi(value)
	if err != nil || n < least {
		c.fault("%s must be a whole number from %d, not %q", name, least, value)
	}
	return n
}

func (c *checker) states(name, value string) (codes []string) {
	for _, state := range splitList(value) {
		code, known := tasso.StateCode(state)
		if !known {
			c.fault("%s must list US states, separated by commas, and %q is none", name, state)
		}
		codes = append(codes, code)
	}
	return codes
}

func (c *checker) boolean(name, value string) bool {
	b, err := strconv.ParseBool(value)
	if err != nil {
		c.fault("%s must be true or false, not %q", name, value)
	}
	return b
}

func (c *checker) timestamp(name, value string) time.Time {
	t, err := time.Parse(time.RFC3339, value)
	if err != nil && value != "" {
		c.fault("%s must be a time with its zone, such as 2027-01-31T09:00:00-07:00, not %q", name, value)
	}
	return t
}

func (c *checker) address(name, value string) string {
	_, port, _ := net.SplitHostPort(value)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		c.fault("%s must be host:port or :port, not %q", name, value)
	}
	return value
}

// url accepts an empty value, HTTPS, and HTTP that stays on this machine.
func (c *checker) url(name, value string) string {
	address, err := url.Parse(value)
	secure := err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http" && loopback(address.Hostname()))
	c.require(secure || value == "", name+" must be an https:// address, or http:// on loopback")
	return value
}

func loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

var shopName = regexp.MustCompile(`^(?:https://)?([a-z0-9][a-z0-9-]*)(?:\.myshopify\.com)?/?$`)

// shopURL takes a shop's name as people copy it, and makes sure that the token can go only to Shopify.
func (c *checker) shopURL(shop string) string {
	name := shopName.FindStringSubmatch(strings.ToLower(shop))
	if name == nil {
		c.fault("SHOPIFY_SHOP must be the shop's name at Shopify, such as example.myshopify.com")
		return ""
	}
	return "https://" + name[1] + ".myshopify.com"
}

func splitList(value string) (items []string) {
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
