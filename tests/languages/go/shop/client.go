// Package shop is a client whose comments say which uses each line has.
package shop

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

type Client struct {
	Base string
	HTTP interface {
		Do(*http.Request) (*http.Response, error)
	}
	Remaining, Region string
}

func (client *Client) get(path string, into any) error {
	for tries := 0; ; tries++ {
		request, _ := http.NewRequest("GET", client.Base+path, nil)
		response, err := client.HTTP.Do(request)
		if err != nil {
			return err
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		client.Remaining = response.Header.Get("X-Remaining") // => x-remaining checked
		client.Region = response.Header.Get("X-Region")       // => x-region unchecked
		if status := response.StatusCode; status >= 400 {     // => status checked
			if status >= 500 && tries < 2 {
				time.Sleep(time.Minute)
				continue
			}
			return fmt.Errorf("status %d", status)
		}
		if into == nil {
			return nil
		}
		return json.Unmarshal(body, into)
	}
}

type Stamped struct {
	ID      int    `json:"id"`   // => id checked
	Ignored string `json:"name"` // Item's own field takes the key.
}

type Item struct {
	Stamped
	Name    string   `json:"name"` // => name checked
	Price   int      // => Price unchecked
	Tags    []string `json:"tags"`     // => tags checked, tags/* unchecked
	Pinned  bool     `json:"is_pined"` // => is_pined never-present
	Self    string   `json:"expand"`   // => expand never-present
	Weight  int      // => Weight never-present
	Colour  string   `json:"colour"` // => colour never-present
	Skipped string   `json:"-"`
}

type envelope[T any] struct {
	Data T `json:"data"` // => data checked
}

func (client *Client) Item() (Item, error) {
	var reply envelope[Item]
	err := client.get("/item", &reply)
	return reply.Data, err
}

func (client *Client) Delete() error { return client.get("/delete", nil) }

type Order struct {
	Total  int             `json:"total"` // => total checked
	Extra  json.RawMessage `json:"extra"` // => extra checked
	Placed time.Time       `json:"-"`
}

func (order *Order) UnmarshalJSON(data []byte) error {
	type plain Order
	both := struct {
		*plain
		Placed int64 `json:"placed"` // => placed unchecked
	}{plain: (*plain)(order)}
	err := json.Unmarshal(data, &both)
	order.Placed = time.Unix(both.Placed, 0)
	return err
}

type Gift struct {
	Note string `json:"note"` // => note checked
}

func (client *Client) Order() (order Order, gift Gift, err error) {
	if err = client.get("/order", &order); err == nil && order.Extra != nil {
		err = json.Unmarshal(order.Extra, &gift)
	}
	return order, gift, err
}

func (client *Client) Open() (int, error) {
	var reply struct {
		Count int `json:"count"` // => count checked
	}
	err := client.get("/open", &reply)
	return reply.Count, err
}

func (client *Client) Closed() (int, error) {
	var reply struct {
		Count int `json:"count"` // => count unchecked
	}
	err := client.get("/closed", &reply)
	return reply.Count, err
}

// Owner decodes one value twice, and its test checks only the second.
func (client *Client) Owner() (logged, login string, err error) {
	var raw json.RawMessage
	var forLog struct {
		Who string `json:"login"` // => login unchecked
	}
	var owner struct {
		Login string `json:"login"` // => login checked
	}
	if err = client.get("/owner", &raw); err == nil {
		err = errors.Join(json.Unmarshal(raw, &forLog), json.Unmarshal(raw, &owner))
	}
	return forLog.Who, owner.Login, err
}

// Ping refuses a wrong value itself, which is no check by a test.
func (client *Client) Ping() error {
	var reply struct {
		State string `json:"state"` // => state unchecked
	}
	if err := client.get("/ping", &reply); err != nil || reply.State == "up" {
		return err
	}
	return errors.New("down")
}

// Pages asks for ever if the last page doesn't say that it is the last.
func (client *Client) Pages() (count int, err error) {
	for {
		var page struct {
			Left int `json:"left"` // => left unchecked
		}
		if err = client.get("/pages", &page); err != nil || page.Left == 0 {
			return count, err
		}
		count++
	}
}

type Volume struct {
	Label string `json:"label"` // => label checked
	Size  int32  `json:"size"`  // => size unchecked
}

func (client *Client) Volume() (volume Volume, err error) {
	err = client.get("/volume", &volume)
	return volume, err
}

type Coupon struct {
	Code    string `json:"code"`     // => code checked
	OwnerID int32  `json:"owner_id"` // => owner_id unchecked
}

func (client *Client) Coupon() (coupon Coupon, err error) {
	err = client.get("/coupon", &coupon)
	return coupon, err
}

func (client *Client) Settings() (settings map[string]string, err error) {
	var raw json.RawMessage
	if err = client.get("/settings", &raw); err == nil {
		err = json.Unmarshal(raw, &settings) // => theme checked, locale unchecked
	}
	return settings, err
}
