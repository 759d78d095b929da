// Prints a file's size and bytes.
package main

import (
	"os"
	"strconv"
)

func main() {
	status, err := os.Stat(os.Args[1])
	if err != nil {
		panic(err)
	}
	bytes, err := os.ReadFile(os.Args[1])
	if err != nil {
		panic(err)
	}
	os.Stdout.WriteString(strconv.FormatInt(status.Size(), 10) + " " + string(bytes))
}
