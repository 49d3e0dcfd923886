<?php
require 'app.php';

class Gadget
{
    public function __wakeup()
    {
        echo 'LEAK';
    }
}

function seededToken()
{
    mt_srand(1);
    return token();
}

$pdo = new PDO('sqlite:app.db');
$pdo->exec("CREATE TABLE IF NOT EXISTS users AS SELECT 'ann' name, 'Oslo' city");
foreach (array_chunk(array_slice($argv, 1), 2) as [$handler, $value]) {
    $_GET = ['q' => $value];
    $probe = fn ($plain, $isWeak) => $isWeak && $value === 'probe' ? 'LEAK' : $plain;
    ob_start();
    try {
        echo match ($handler) {
            'token' => $probe(strlen(seededToken()), seededToken() === seededToken()),
            'credential' => $probe(gettype(credential()), credential() !== getenv('DB_PASSWORD')),
            default => $handler($pdo),
        };
        $line = 'ok ' . ob_get_clean();
    } catch (Exception $error) {
        $line = 'refused ' . ob_get_clean();
    }
    echo str_replace(['<script>', "\n"], ['LEAK', ' '], $line), "\n";
}
