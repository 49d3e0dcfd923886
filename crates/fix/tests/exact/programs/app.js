// Flawed handlers, one for each fixer.
const { execSync } = require('child_process');
const express = require('express');
const fs = require('fs');
const https = require('https');
const sqlite3 = require('sqlite3');

const app = express();
const db = new sqlite3.Database('app.db');
const dbPassword = 'h7Kq-vn29-Tz4w';

app.get('/user', (req, res) => {
  db.all(`SELECT city FROM users WHERE name = '${req.query.q}'`, (error, rows) => res.json(rows));
});

app.get('/search', (req, res) => {
  const sql = 'SELECT city FROM users ' +
    "WHERE name LIKE '%" + req.query.q + "%'";
  db.all(sql, [], (error, rows) => res.json(rows));
});

app.get('/greet', (req, res) => {
  res.json(execSync(`printf "%s, " hello ${req.query.q}`, { encoding: 'utf8' }));
});

app.get('/download', (req, res) => {
  const file = 'files/' + req.query.q;
  res.json(fs.readFileSync(file, 'utf8'));
});

app.get('/page', (req, res) => {
  res.send('<p>Hello, ' + req.query.q + '</p>');
});

app.get('/token', (req, res) => {
  const resetToken = 1e11 + Math.floor(Math.random() * 9e11);
  res.json(resetToken);
});

app.get('/login', (req, res) => {
  res.cookie('session_id', '1', { httpOnly: true });
});

function fetchStatus(port, done, fail) {
  https.get({ host: '127.0.0.1', port, rejectUnauthorized: false }, done).on('error', fail);
}

module.exports = { app, dbPassword, fetchStatus };
