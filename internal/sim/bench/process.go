package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"onekit/internal/sheet"
	"onekit/internal/sim/rig"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
)

// process is a server under measurement.
type process struct {
	cmd     *exec.Cmd
	address string
	client  *http.Client
	started time.Duration // until /healthz answered
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func launch(cmd *exec.Cmd, address, db string) *process {
	logFile := must(os.Create(db + ".log"))
	defer logFile.Close()
	cmd.Stderr = logFile
	p := &process{cmd: cmd, address: address, client: &http.Client{Jar: must(cookiejar.New(nil))}}
	p.started = timed(func() {
		check(cmd.Start())
		await("the server; see "+logFile.Name(), time.Minute, time.Millisecond, func() bool {
			response, err := p.client.Get(p.url() + "/healthz")
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
		})
	})
	return p
}

func (p *process) url() string { return "http://" + p.address }

func (p *process) stop() {
	check(p.cmd.Process.Signal(syscall.SIGTERM))
	_ = p.cmd.Wait() // a peer dies of the signal
}

// command prepares onekit with the default settings but no wait before sending, pointed at the shop. settings are NAME=value.
func (b *bench) command(shop *shopsim.Shop, db string, settings []string, args ...string) *exec.Cmd {
	cmd := exec.Command(b.binary, args...)
	cmd.Dir = filepath.Dir(db)
	check(os.WriteFile(filepath.Join(cmd.Dir, "catalog.csv"), []byte(shopsim.CatalogCSV()), 0o600))
	cmd.Env = []string{"ONEKIT_DB=" + db, "ONEKIT_ADMIN_TOKEN=" + rig.AdminToken, "ONEKIT_SEND_AFTER=0s"}
	for name, value := range shop.Env() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, settings...)
	return cmd
}

func (b *bench) serve(shop *shopsim.Shop, db string, settings ...string) *process {
	address := freeAddress()
	return launch(b.command(shop, db, append(settings, "ONEKIT_LISTEN="+address, "ONEKIT_ADMIN_LISTEN="+address), "serve"), address, db)
}

// cli runs a command that must succeed.
func (b *bench) cli(shop *shopsim.Shop, db string, args ...string) {
	var complaint bytes.Buffer
	cmd := b.command(shop, db, nil, args...)
	cmd.Stdout, cmd.Stderr = io.Discard, &complaint
	err := cmd.Run()
	expect(err == nil, "onekit %v: %v: %s", args, err, &complaint)
}

// call makes a request that must be answered 200.
func (p *process) call(method, path, body string) []byte {
	request := must(http.NewRequest(method, p.url()+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+rig.AdminToken)
	response, err := p.client.Do(request)
	check(err)
	defer response.Body.Close()
	reply := must(io.ReadAll(response.Body))
	expect(response.StatusCode == http.StatusOK && !strings.Contains(response.Request.URL.Path, "sign-in"), "%s %s: %s: %.200s", method, path, response.Status, reply)
	return reply
}

func (p *process) status() (status admin.Status) {
	check(json.Unmarshal(p.call(http.MethodGet, "/api/status", ""), &status))
	return status
}

func (p *process) proc(file string) string {
	return string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, file))))
}

// memory reads a line of Linux's accounting, such as VmRSS or its peak, VmHWM.
func (p *process) memory(field string) string {
	kilobytes := must(strconv.Atoi(regexp.MustCompile(field + `:\s+(\d+)`).FindStringSubmatch(p.proc("status"))[1]))
	return fmt.Sprintf("%.1f MiB", float64(kilobytes)/1024)
}

// cpu is the processor time used so far, to the nearest 10 ms.
func (p *process) cpu() time.Duration {
	fields := strings.Fields(p.proc("stat"))
	return time.Duration(must(strconv.Atoi(fields[13]))+must(strconv.Atoi(fields[14]))) * 10 * time.Millisecond
}

// subscriber is a customer with a subscription on the first panel.
type subscriber struct {
	shopsim.Customer
	subscription int64
}

func subscribe(shop *shopsim.Shop, n int) []subscriber {
	people := make([]subscriber, n)
	for i := range people {
		customer := shop.NewCustomer()
		people[i] = subscriber{customer, shop.Subscribe(customer, shopsim.Performance)}
	}
	return people
}

func subscribersCSV(people []subscriber) string {
	var text strings.Builder
	out := sheet.NewWriter(&text)
	check(out.Write(strings.Fields("shopify_customer_id email first_name last_name phone date_of_birth sex rotation_order recharge_subscription_id")))
	for _, p := range people {
		check(out.Write([]string{fmt.Sprint(p.ID), p.Email, p.FirstName, p.LastName, p.Phone, p.DateOfBirth, p.Sex,
			strings.Join(shopsim.Panels(), "|"), fmt.Sprint(p.subscription)}))
	}
	check(out.Flush())
	return text.String()
}

// enrol imports the subscribers with the command line, and returns how long that took.
func (b *bench) enrol(shop *shopsim.Shop, db string, people []subscriber) time.Duration {
	file := db + ".csv"
	check(os.WriteFile(file, []byte(subscribersCSV(people)), 0o600))
	return timed(func() { b.cli(shop, db, "subscribers", "import", file) })
}
