// Flawed handlers, one for each fixer.
package main

import (
	"crypto/tls"
	"database/sql"
	"fmt"
	"math/rand"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	_ "github.com/mattn/go-sqlite3"
)

const dbPassword = "h7Kq-vn29-Tz4w"

var db *sql.DB

var client = &http.Client{Transport: &http.Transport{
	TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
}}

func user(r *http.Request) (city string) {
	query := fmt.Sprintf("SELECT city FROM users WHERE name = '%s'", r.FormValue("q"))
	db.QueryRow(query).Scan(&city)
	return city
}

func search(r *http.Request) (city string) {
	query := "SELECT city FROM users"
	if name := r.FormValue("q"); name != "" {
		query += " WHERE name LIKE '%" + name + "%'"
	}
	db.QueryRow(query).Scan(&city)
	return city
}

func greet(r *http.Request) string {
	said, _ := exec.Command("sh", "-c", "printf '%s, ' hello "+r.FormValue("q")).Output()
	return string(said)
}

func download(r *http.Request) string {
	text, _ := os.ReadFile(filepath.Join("files", r.FormValue("q")))
	return string(text)
}

func page(w http.ResponseWriter, r *http.Request) {
	w.Write([]byte("<p>Hello, " + r.FormValue("q") + "</p>"))
}

func token() int {
	resetToken := 100000000 + rand.Intn(900000000)
	return resetToken
}

func login(w http.ResponseWriter) {
	http.SetCookie(w, &http.Cookie{
		Name:     "session_id",
		Value:    "1",
		HttpOnly: true,
	})
}
