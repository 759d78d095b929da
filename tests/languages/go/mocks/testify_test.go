package mocks

import (
	"testing"

	"github.com/jarcoal/httpmock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRepository(t *testing.T) {
	httpmock.Activate(t)
	httpmock.RegisterResponder("GET", "/repository", httpmock.NewStringResponder(200, `{"name": "teapot", "forks": 12,
		"license": "MIT", "state": "open", "created": "2021-03-14T09:26:53Z", "extra": {"stars": 40}}`))
	repository, err := getJSON[Repository]("/repository")
	require.NoError(t, err)
	assert.Equal(t, "teapot", repository.Name)
}

func TestRate(t *testing.T) {
	httpmock.Activate(t)
	httpmock.RegisterResponder("GET", "/rate", httpmock.NewStringResponder(200, `{"limit": 60, "used": 17}`))
	rate, err := GetRate()
	require.NoError(t, err)
	require.Equal(t, 60, rate.Limit)
}
