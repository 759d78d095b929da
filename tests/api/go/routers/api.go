package api

import (
	"encoding/json"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-chi/chi/v5"
	"github.com/labstack/echo/v5"
)

var ann = map[string]string{"name": "Ann", "email": "ann@example.com"}

func Chi() http.Handler {
	router := chi.NewRouter()
	router.Route("/chi", func(inner chi.Router) {
		inner.Get("/{login:[a-z]+}", func(w http.ResponseWriter, _ *http.Request) { json.NewEncoder(w).Encode(ann) })
	})
	return router
}

func Gin() http.Handler {
	router := gin.New()
	router.GET("/gin/:id", func(c *gin.Context) { c.JSON(http.StatusOK, ann) })
	return router
}

func Echo() http.Handler {
	router := echo.New()
	router.GET("/echo/:login", func(c *echo.Context) error { return c.JSON(http.StatusOK, ann) })
	return router
}
