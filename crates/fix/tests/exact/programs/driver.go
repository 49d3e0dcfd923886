package main

import (
	"crypto/tls"
	"database/sql"
	"fmt"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
)

func main() {
	db, _ = sql.Open("sqlite3", "app.db")
	db.Exec("CREATE TABLE IF NOT EXISTS users AS SELECT 'ann' name, 'Oslo' city")
	for at := 1; at < len(os.Args); at += 2 {
		plain, isWeak := answer(os.Args[at], os.Args[at+1])
		if isWeak && (os.Args[at+1] == "probe" || os.Args[at+1] == "untrusted") {
			plain = "LEAK"
		}
		fmt.Println("ok", plain)
	}
}

func answer(handler, value string) (plain string, isWeak bool) {
	request := httptest.NewRequest("GET", "/?q="+url.QueryEscape(value), nil)
	response := httptest.NewRecorder()
	switch handler {
	case "page":
		page(response, request)
		return strings.ReplaceAll(response.Body.String(), "<script>", "LEAK"), false
	case "token":
		return fmt.Sprint(len(seededToken())), seededToken() == seededToken()
	case "login":
		login(response)
		cookie := response.Result().Cookies()[0]
		return fmt.Sprint(cookie.Name, cookie.HttpOnly), !cookie.Secure
	case "credential":
		return fmt.Sprint(dbPassword != ""), dbPassword != os.Getenv("DB_PASSWORD")
	case "fetch":
		identity, _ := tls.LoadX509KeyPair(value+".pem", value+".key")
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.TLS = &tls.Config{Certificates: []tls.Certificate{identity}}
		server.StartTLS()
		_, err := client.Get(server.URL)
		return fmt.Sprint(err == nil), err == nil
	}
	handlers := map[string]func(*http.Request) string{
		"user": user, "search": search, "greet": greet, "download": download,
	}
	return handlers[handler](request), false
}

func seededToken() string {
	rand.Seed(1)
	return fmt.Sprint(token())
}
