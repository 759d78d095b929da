// The hooks in encoding/json. The overlay gives Marshal, Unmarshal and Decoder.Decode names that start with Httpmut,
// and these take their places.

package json

// HttpmutHooks are set by the agent. They are nil in a program that has none.
var HttpmutHooks struct {
	// Decode is to call proceed, with data or with other JSON.
	Decode func(data []byte, into any, proceed func([]byte) error) error
	// Failed is called if a Decoder finds no whole value.
	Failed  func(error)
	Encoded func(data []byte)
}

func Marshal(value any) ([]byte, error) {
	data, err := HttpmutMarshal(value)
	if HttpmutHooks.Encoded != nil {
		HttpmutHooks.Encoded(data)
	}
	return data, err
}

func Unmarshal(data []byte, into any) error {
	return httpmutDecode(data, into, func(data []byte) error { return HttpmutUnmarshal(data, into) })
}

func (dec *Decoder) Decode(into any) error {
	offset := dec.InputOffset()
	err := dec.HttpmutDecode(into)
	// The end of a stream that has had values is no failure.
	isEnd := err != nil && offset > 0 && err.Error() == "EOF"
	if err != nil && dec.err != nil && !isEnd && HttpmutHooks.Failed != nil {
		HttpmutHooks.Failed(err)
	}
	return err
}

func httpmutDecode(data []byte, into any, proceed func([]byte) error) error {
	if HttpmutHooks.Decode == nil {
		return proceed(data)
	}
	return HttpmutHooks.Decode(data, into, proceed)
}
