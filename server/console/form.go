package console

import (
	"errors"
	"net/http"

	"onekit/internal/sheet"
	"onekit/server/admin"
)

const (
	maxForm   = 64 << 10
	maxUpload = sheet.MaxSize + maxForm
)

// form is one action. A GET shows it, and a POST to the same address runs it.
type form struct {
	Title  string
	Intro  string
	Back   link // where the person came from, and goes afterwards
	Fields []field
	Submit string
	Danger bool
	// Upload adds a file, and a second button that only checks it.
	Upload bool
	// RequiredNote, if set, makes the note that every form has required, and is its label.
	RequiredNote string

	// Lookup is a search that adds to the form's choices, and Other a way to make a new one.
	Lookup *field
	Other  *link

	// What the person should see before they decide.
	Kit    *admin.KitDetail
	Covers []covered
	More   int // that Covers leaves out

	Note  string
	Error string

	run func(by admin.Operator) (admin.Result, error)
	// after is where to go once it has run, if not Back.
	after func() string
}

// covered is one of the things that an action on many will change.
type covered struct{ Name, Person, Detail string }

type link struct {
	Text, Path string
	Danger     bool
}

type fieldKind string

const (
	textField   fieldKind = "text"
	emailField  fieldKind = "email"
	dateField   fieldKind = "date"
	selectField fieldKind = "select"
	radioField  fieldKind = "radio"
	hiddenField fieldKind = "hidden"
	// factField is hidden, and holds what the page showed. A refused form comes back with the current value, not the posted one.
	factField fieldKind = "fact"
)

type field struct {
	Kind     fieldKind
	Name     string
	Label    string
	Value    string
	Hint     string
	Required bool
	Half     bool // shares its row
	Options  []option
}

type option struct{ Value, Text, Detail string }

func (c *console) action(describe func(*request) (form, error)) func(*request) error {
	return func(req *request) error {
		if c.admin.DB.ReadOnly() {
			return errReadOnly
		}
		f, err := describe(req)
		if err != nil {
			return err
		}
		if req.http.Method != http.MethodPost {
			return c.render(req, "form", f.Title, f)
		}
		result, err := f.submit(req)
		if err != nil {
			f.keepPosted(req)
			var status int
			status, f.Error = c.explainError(req, err)
			return c.renderAs(req, status, "form", f.Title, f)
		}
		req.session.flash.Store(new(result.ForPage()))
		if f.after != nil {
			return req.redirect(f.after())
		}
		return req.redirect(f.Back.Path)
	}
}

func (f *form) submit(req *request) (admin.Result, error) {
	limit := int64(maxForm)
	if f.Upload {
		limit = maxUpload
		admin.ExtendDeadlines(req.writer)
	}
	if err := req.readForm(limit); err != nil {
		return admin.Result{}, err
	}
	by, err := admin.RemoteOperator("console", req.session.name, req.posted("note"))
	if err != nil {
		return admin.Result{}, err
	}
	return f.run(by)
}

// readForm keeps an upload in memory, so that nobody's details are left in a temporary file.
func (req *request) readForm(limit int64) error {
	req.http.Body = http.MaxBytesReader(req.writer, req.http.Body, limit)
	err := req.http.ParseForm()
	if err == nil {
		err = req.http.ParseMultipartForm(limit)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return admin.Invalidf("the form is over %s KiB", number(int(limit>>10)))
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return admin.Invalidf("the form can't be read: %v", err)
	}
	return nil
}

func (f *form) keepPosted(req *request) {
	f.Note = req.posted("note")
	for i, field := range f.Fields {
		if field.Kind != factField && req.http.PostForm.Has(field.Name) {
			f.Fields[i].Value = req.posted(field.Name)
		}
	}
}
