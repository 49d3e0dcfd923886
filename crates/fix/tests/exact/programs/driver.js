const { execFileSync } = require('child_process');
const fs = require('fs');
const https = require('https');
const Module = require('module');

// The two packages are stand-ins. Queries and their parameters go to the real sqlite3 program.
class Database {
  all(sql, ...rest) {
    const done = rest.pop();
    const bound = (rest[0] ?? []).map((value, index) =>
      `.parameter set ?${index + 1} "CAST(x'${Buffer.from(value).toString('hex')}' AS TEXT)"`);
    const table = "CREATE TABLE users AS SELECT 'ann' name, 'Oslo' city";
    done(null, execFileSync('sqlite3', [':memory:', table, ...bound, sql], { encoding: 'utf8' }));
  }
}
const routes = {};
const packages = {
  express: () => ({ get: (path, handler) => (routes[path.slice(1)] = handler) }),
  sqlite3: { Database },
};
const load = Module._load;
Module._load = (name, ...rest) => packages[name] ?? load(name, ...rest);
const app = require('./app.js');
Math.random = () => 0.5;

const call = (handler, q) => new Promise((done) =>
  routes[handler]({ query: { q } }, { json: done, send: done, cookie: (...all) => done(all) }));

const fetchFrom = (name) => new Promise((done, fail) => {
  const identity = { cert: fs.readFileSync(`${name}.pem`), key: fs.readFileSync(`${name}.key`) };
  const server = https.createServer(identity, (request, response) => response.end());
  server.listen(0, '127.0.0.1', () => app.fetchStatus(server.address().port, done, fail));
});

async function answer(handler, value) {
  const probe = (plain, isWeak) => (isWeak && /^(probe|untrusted)$/.test(value) ? 'LEAK' : plain);
  if (handler === 'fetch') return probe((await fetchFrom(value)).statusCode, true);
  if (handler === 'credential') {
    return probe(typeof app.dbPassword, app.dbPassword !== process.env.DB_PASSWORD);
  }
  const result = await call(handler, value);
  if (handler === 'token') return probe(String(result).length, result === (await call(handler)));
  if (handler === 'login') return probe(`${result[0]} ${result[2].httpOnly}`, !result[2].secure);
  return JSON.stringify(result).replace('<script>', 'LEAK');
}

(async () => {
  for (let at = 2; at < process.argv.length; at += 2) {
    const line = answer(process.argv[at], process.argv[at + 1]);
    console.log(await line.then((text) => `ok ${text}`, (error) => `refused ${error.name}`));
  }
  process.exit(0);
})();
