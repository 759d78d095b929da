package shop

import (
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Remaining", "42")
		w.Header().Set("X-Region", "north")
		w.WriteHeader(status)
		io.WriteString(w, body)
	}
}

func serve(t *testing.T, body string) *Client {
	server := httptest.NewServer(answer(200, body))
	t.Cleanup(server.Close)
	return &Client{Base: server.URL, HTTP: server.Client()}
}

func TestItem(t *testing.T) {
	client := serve(t, `{"data": {"id": 7, "name": "kettle", "price": 25, "tags": ["steel", "red"],
		"is_pinned": false, "self": "/items/7", "item_weight": 3, "stock": 9}}`)
	item, err := client.Item()
	if err != nil {
		t.Fatal(err)
	}
	if item.ID != 7 || item.Name != "kettle" || len(item.Tags) != 2 || client.Remaining != "42" {
		t.Errorf("got %+v", item)
	}
}

func TestMissing(t *testing.T) {
	server := httptest.NewServer(answer(404, "{}"))
	defer server.Close()
	if err := (&Client{Base: server.URL, HTTP: server.Client()}).Delete(); err == nil {
		t.Fatal("no error")
	}
}

func TestDelete(t *testing.T) {
	if err := serve(t, `{"deleted": "yes"}`).Delete(); err != nil {
		t.Fatal(err)
	}
}

func TestOrderOverHTTP2(t *testing.T) {
	server := httptest.NewUnstartedServer(answer(200, `{"total": 30, "placed": 86400, "extra": {"note": "enjoy"}}`))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	order, gift, err := (&Client{Base: server.URL, HTTP: server.Client()}).Order()
	if err != nil || order.Total != 30 || gift.Note != "enjoy" {
		t.Fatal(order, gift, err)
	}
}

func TestCounts(t *testing.T) {
	t.Parallel()
	t.Run("open", func(t *testing.T) {
		t.Parallel()
		if count, _ := serve(t, `{"count": 12}`).Open(); count != 12 {
			t.Errorf("got %d", count)
		}
	})
	t.Run("closed", func(t *testing.T) {
		t.Parallel()
		if _, err := serve(t, `{"count": 34}`).Closed(); err != nil {
			t.Error(err)
		}
	})
}

func TestOwner(t *testing.T) {
	t.Parallel()
	if _, login, _ := serve(t, `{"login": "ada"}`).Owner(); login != "ada" {
		t.Errorf("got %s", login)
	}
}

func TestPing(t *testing.T) {
	err := serve(t, `{"state": "up"}`).Ping()
	if err != nil {
		t.Errorf("Ping: %v", err)
	}
}

func TestPages(t *testing.T) {
	if _, err := serve(t, `{"left": 0}`).Pages(); err != nil {
		t.Fatal(err)
	}
}

//go:embed fixtures/volume.json
var volume string

type canned string

func (body canned) Do(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: 200, Body: io.NopCloser(strings.NewReader(string(body)))}, nil
}

func (body canned) RoundTrip(request *http.Request) (*http.Response, error) { return body.Do(request) }

func TestVolume(t *testing.T) {
	client := &Client{Base: "https://shop.test", HTTP: &http.Client{Transport: canned(volume)}}
	if got, err := client.Volume(); err != nil || got.Label != "data" {
		t.Fatal(got, err)
	}
}

func TestCouponPastNetHTTP(t *testing.T) {
	if got, err := (&Client{HTTP: canned(`{"code": "SPRING", "owner_id": 5}`)}).Coupon(); err != nil || got.Code != "SPRING" {
		t.Fatal(got, err)
	}
}

func ExampleClient_Settings() {
	client := &Client{Base: "https://shop.test", HTTP: &http.Client{Transport: canned(`{"theme": "dark", "locale": "fr"}`)}}
	settings, _ := client.Settings()
	fmt.Println(settings["theme"])
	// Output: dark
}
