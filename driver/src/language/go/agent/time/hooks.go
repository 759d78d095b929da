// The hook in time. The overlay has the runtime's Sleep go by another name, and has each timer's duration come through here.

package time

// HttpmutShorten is set by the agent. It gives the time for which a pause is really to last.
var HttpmutShorten = func(pause Duration) Duration { return pause }

func Sleep(pause Duration) { httpmutSleep(HttpmutShorten(pause)) }
