package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	// spreadsheetDigits is how many digits of a number a spreadsheet keeps.
	spreadsheetDigits = 15
	keepAsText        = "export the ids again, and open the file with this column set to Text"
)

var (
	gid        = regexp.MustCompile(`^(?i:gid://shopify/[a-z]+/)(\d+)$`)
	scientific = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+?\d+$`)
	// A number format adds zero decimals, or groups the digits. One group alone,
	// as in 1.000, could be either.
	formatted = regexp.MustCompile(`^(\d+|\d{1,3}(?:[,.'’\p{Zs}]\d{3}){2,})(?:[.,]00?)?$`)
	nonDigit  = regexp.MustCompile(`\D`)
)

// ParseID reads a positive id: a number, with or without an apostrophe before
// it, or a Shopify gid. It refuses one that a spreadsheet has damaged.
func ParseID(text string) (int64, error) {
	text = trim(text)
	digits, isText := strings.CutPrefix(text, "'")
	if digits == "" {
		return 0, errors.New("the id is empty")
	}
	if !allDigits(digits) {
		if match := gid.FindStringSubmatch(digits); match != nil {
			digits, isText = match[1], true
		} else if match := formatted.FindStringSubmatch(digits); match != nil {
			digits = nonDigit.ReplaceAllString(match[1], "")
		} else if scientific.MatchString(digits) {
			return 0, fmt.Errorf("a spreadsheet shortened the id to %q, which loses digits; %s", text, keepAsText)
		}
	}
	id, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || id <= 0 || !allDigits(digits) {
		return 0, fmt.Errorf("%q is not an id; give a positive whole number or a gid://shopify/… id", text)
	}
	if !isText && looksRounded(digits) {
		return 0, fmt.Errorf("the id %q looks rounded to %d digits by a spreadsheet; %s, or if it is right, put an apostrophe before it",
			text, spreadsheetDigits, keepAsText)
	}
	return id, nil
}

// ParseTypedID is [ParseID] for text that no spreadsheet has had the chance to round.
func ParseTypedID(text string) (int64, error) {
	if text = trim(text); allDigits(text) {
		text = "'" + text
	}
	return ParseID(text)
}

func looksRounded(text string) bool {
	digits := strings.TrimLeft(text, "0")
	return len(digits) > spreadsheetDigits && allDigits(digits) && strings.Trim(digits[spreadsheetDigits:], "0") == ""
}

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// ParseSex returns "male", "female", or "" for an empty cell.
func ParseSex(text string) (string, error) {
	switch strings.ToLower(trim(text)) {
	case "":
		return "", nil
	case "f", "female", "woman":
		return "female", nil
	case "m", "male", "man":
		return "male", nil
	}
	return "", fmt.Errorf("%q is not a sex; write male or female, or leave it empty", text)
}
