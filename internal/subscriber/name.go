package subscriber

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// Name is a name as two boxes of a form hold it.
type Name struct {
	First string `json:"first,omitempty"`
	Last  string `json:"last,omitempty"`
}

func (n Name) String() string { return strings.TrimSpace(n.First + " " + n.Last) }

// words drops punctuation. A hyphen joins, so that Jean-Paul is not Jean-Luc, and a full stop or a comma parts.
func words(text string) []string {
	return strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) || r == '.' || r == ',':
			return ' '
		case unicode.IsPunct(r) || unicode.IsSymbol(r) || r == 'ʼ' || r == 'ʻ':
			return -1
		case r == 'ı': // its capital is I, though the collator takes it for a letter of its own
			return 'i'
		default:
			return r
		}
	}, text))
}

// parts returns the given names and the family name. If one box holds it all, the last word is the family name.
func (n Name) parts() (given, family []string) {
	if given, family = words(n.First), words(n.Last); len(given) > 0 && len(family) > 0 {
		return given, family
	}
	all := slices.Concat(given, family)
	return all[:max(len(all)-1, 0)], all[max(len(all)-1, 0):]
}

// HasLetters reports whether there is anything in it to match.
func (n Name) HasLetters() bool { return len(words(n.String())) > 0 }

// Whole reports whether it has both a given name and a family name.
func (n Name) Whole() bool { given, _ := n.parts(); return len(given) > 0 }

// Tidy returns the name with the given names in the first box and the family name in the last.
func (n Name) Tidy() Name {
	all := strings.Fields(n.String())
	if len(words(n.First)) > 0 && len(words(n.Last)) > 0 || len(all) < 2 {
		return n
	}
	return Name{strings.Join(all[:len(all)-1], " "), all[len(all)-1]}
}

// markers returns the words that are no middle name, but point to a relative or a second person.
func markers(name []string) (found []string) {
	for _, word := range name {
		if word = strings.ToLower(word); slices.Contains([]string{"jr", "junior", "sr", "senior", "ii", "iii", "iv", "and", "or", "for"}, word) {
			found = append(found, word)
		}
	}
	return found
}

func initial(word string) []string { return []string{string([]rune(word)[0])} }

// Matches reports whether other has this name's first given name and its family name. Letter
// case, accents, punctuation, a missing middle name and the split between the boxes are ignored. No nickname is guessed.
func (n Name) Matches(other Name) bool {
	given, family := n.parts()
	theirs, letters := words(other.String()), collate.New(language.Und, collate.Loose)
	same := func(a, b []string) bool { return letters.CompareString(strings.Join(a, ""), strings.Join(b, "")) == 0 }
	if len(family) == 0 || len(theirs) == 0 {
		return false
	}
	// Some scripts put no space between the names, or the family name first.
	if same(slices.Concat(given, family), theirs) || len(theirs) == 1 && same(slices.Concat(family, given), theirs) {
		return true
	}
	if strings.ContainsAny(other.String(), "&+/") || !slices.Equal(markers(theirs), markers(slices.Concat(given, family))) {
		return false
	}
	// Either side may write a double name as one word or as two, so up to three words are joined.
	startsWithGiven := func(before []string) bool {
		for ours := range min(len(given), 3) {
			for count := range min(len(before), 3) {
				if same(given[:ours+1], before[:count+1]) {
					// A middle name may be left out or shortened, but Mary Ann is not Mary Beth.
					return ours+1 == len(given) || count+1 == len(before) || same(initial(given[ours+1]), initial(before[count+1]))
				}
			}
		}
		return false
	}
	for at := max(len(theirs)-len(family)-3, 1); at < len(theirs); at++ {
		if same(family, theirs[at:]) && startsWithGiven(theirs[:at]) {
			return true
		}
	}
	return false
}

// Name is the name on record.
func (s *Subscriber) Name() Name { return Name{s.FirstName, s.LastName} }

// GoesBy reports whether a name is the one on record, or one that was said to be theirs.
func (s *Subscriber) GoesBy(name Name) bool {
	return s.Name().Matches(name) || slices.ContainsFunc(s.OtherNames, func(other Name) bool { return other.Matches(name) })
}
