package shop

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

var storedCoupon = `{"code": "SPRING"}`

var sharedServer = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
	answer(200, storedCoupon)(w, request)
}))

func TestSharedServerGetsAnOwner(*testing.T) {
	storedCoupon = `{"code": "SPRING", "owner_id": 5}`
}

func TestSharedServerHasTheCoupon(t *testing.T) {
	got, err := (&Client{Base: sharedServer.URL, HTTP: sharedServer.Client()}).Coupon()
	if err != nil || got.Code != "SPRING" {
		t.Fatal(got, err)
	}
}
