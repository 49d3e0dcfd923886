<?php
// Flawed handlers, one for each fixer.

function user(PDO $pdo)
{
    $name = $_GET['q'];
    $rows = $pdo->query("SELECT city FROM users WHERE name = '$name'");
    return $rows->fetchColumn();
}

function search()
{
    $db = new SQLite3('app.db');
    $sql = "SELECT city FROM users WHERE name LIKE '%" . $_GET['q'] . "%'";
    return $db->query($sql)->fetchArray()[0] ?? '';
}

function greet()
{
    return shell_exec("printf '%s, ' hello {$_GET['q']} 2>&1");
}

function download()
{
    return file_get_contents('files/' . $_GET['q']);
}

function parse()
{
    return (string) simplexml_load_string($_GET['q'], 'SimpleXMLElement', LIBXML_NOENT | LIBXML_NOCDATA);
}

function load()
{
    return count(unserialize($_GET['q']));
}

function page()
{
    $name = $_GET['q'];
    echo "<p>Hello, $name</p>";
}

function token()
{
    $resetToken = mt_rand(100000000, 999999999);
    return $resetToken;
}

function credential()
{
    $dbPassword = 'h7Kq-vn29-Tz4w';
    return $dbPassword;
}
