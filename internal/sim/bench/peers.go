package main

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"maragu.dev/goqite"

	"onekit/shopify"
	"onekit/shopify/shopifysim"
)

// A peer does what onekit's intake does: verify, drop a repeat, store durably,
// answer. It has the same driver and durability, and no consumer to compete with.
type peer struct {
	name, title string
	open        func(*sql.DB) store
}

type store func(ctx context.Context, digest string, body []byte) error

func peers() []peer {
	return []peer{
		{"plain", "One transaction per request", openPlain},
		{"goqite", "goqite with a dedupe table", openGoqite},
		{"river", "River on SQLite", openRiver},
	}
}

// openPeerDB has one connection, which River advises and which is the fastest for all three.
func openPeerDB(path string) *sql.DB {
	db := must(sql.Open("sqlite", "file:"+path+"?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)"+
		"&_pragma=synchronous(FULL)&_pragma=temp_store(MEMORY)&_pragma=cache_size(-8192)"))
	db.SetMaxOpenConns(1)
	return db
}

func (p peer) start(db string) *process {
	address := freeAddress()
	return launch(exec.Command(must(os.Executable()), "peer", p.name, db, address), address, db)
}

func servePeer(name, path, address string) {
	var keep store
	for _, p := range peers() {
		if p.name == name {
			keep = p.open(openPeerDB(path))
		}
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("POST /webhooks/shopify", func(w http.ResponseWriter, r *http.Request) {
		body := make([]byte, r.ContentLength)
		if _, err := io.ReadFull(r.Body, body); err != nil || !shopify.Verify(r.Header, body, []string{shopifysim.WebhookSecret}) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		digest := sha256.Sum256(body)
		if err := keep(context.Background(), hex.EncodeToString(digest[:16]), body); err != nil {
			log.Print(err)
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	log.Fatal(http.ListenAndServe(address, routes))
}

func openPlain(db *sql.DB) store {
	must(db.Exec("CREATE TABLE deliveries (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, body BLOB NOT NULL)"))
	insert := must(db.Prepare("INSERT INTO deliveries (digest, body) VALUES (?, ?) ON CONFLICT DO NOTHING"))
	return func(ctx context.Context, digest string, body []byte) error {
		_, err := insert.ExecContext(ctx, digest, body)
		return err
	}
}

func openGoqite(db *sql.DB) store {
	// goqite ships its schema as a file, and not in its package.
	module := strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "maragu.dev/goqite").Output())))
	must(db.Exec(string(must(os.ReadFile(filepath.Join(module, "schema_sqlite.sql"))))))
	must(db.Exec("CREATE TABLE seen (digest TEXT PRIMARY KEY) WITHOUT ROWID"))
	see := must(db.Prepare("INSERT INTO seen VALUES (?) ON CONFLICT DO NOTHING"))
	queue := goqite.New(goqite.NewOpts{DB: db, Name: "webhooks"})
	return func(ctx context.Context, digest string, body []byte) error {
		tx := must(db.BeginTx(ctx, nil))
		if must(must(tx.Stmt(see).Exec(digest)).RowsAffected()) == 1 {
			check(queue.SendTx(ctx, tx, goqite.Message{Body: body}))
		}
		return tx.Commit()
	}
}

type webhookJob struct {
	Digest string          `json:"digest" river:"unique"`
	Body   json.RawMessage `json:"body"`
}

func (webhookJob) Kind() string { return "webhook" }

func newRiver(db *sql.DB, config river.Config) *river.Client[*sql.Tx] {
	config.Logger = slog.New(slog.DiscardHandler)
	driver := riversqlite.New(db)
	must(must(rivermigrate.New(driver, &rivermigrate.Config{Logger: config.Logger})).Migrate(context.Background(), rivermigrate.DirectionUp, nil))
	return must(river.NewClient(driver, &config))
}

func openRiver(db *sql.DB) store {
	client := newRiver(db, river.Config{})
	return func(ctx context.Context, digest string, body []byte) error {
		_, err := client.Insert(ctx, webhookJob{digest, body}, &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true}})
		return err
	}
}
