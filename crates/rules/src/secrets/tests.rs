//! What [`find`] makes of whole texts. Values are made at run time, so none is in this file.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::string::string_regex;
use proptest::test_runner::TestRunner;
use sluice_finding::Confidence;

use super::*;

fn samples(pattern: &str, count: usize) -> Vec<String> {
    let (strategy, mut runner) = (string_regex(pattern).unwrap(), TestRunner::new(seeded()));
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

/// The kind and value of each secret that a default scan reports.
fn reported<'t>(path: &str, text: &'t str) -> Vec<(SecretKind, &'t str)> {
    let sure = find(path, text).into_iter().filter(|it| it.confidence(false) >= Confidence::Medium);
    sure.map(|secret| (secret.kind, &text[secret.range])).collect()
}

/// Each line is a path, a space and a text, in which `§` stands for a value and `¶` ends a line.
fn cases(table: &str, value: &str) -> Vec<(String, String)> {
    let case = |line: &str| {
        let (path, text) = line.trim().split_once(' ')?;
        Some((path.into(), text.trim_start().replace('§', value).replace('¶', "\n")))
    };
    table.lines().filter_map(case).collect()
}

#[track_caller]
fn assert_found(kind: SecretKind, table: &str) {
    let value = &samples("[A-Z][0-9][a-z][b-d][0-9][A-Z0-9]{19}", 1)[0];
    let mut wrong = cases(table, value);
    wrong.retain(|(path, text)| {
        [text.clone(), text.replace('\n', "\r\n") + "\r\n"]
            .iter()
            .any(|text| reported(path, text) != [(kind, &**value)])
    });
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_issuers_format_is_found_and_hidden() {
    let issued: Vec<&Format> = FORMATS.iter().filter(|format| !format.generic).collect();
    let names: std::collections::BTreeSet<_> = issued.iter().map(|format| &format.name).collect();
    assert!(names.len() >= 90, "{}", names.len());
    for format in issued {
        let source = format.pattern().as_str().replace("(?:$|", "(?:");
        for token in
            samples(&format!("(?-u){}", &source[1..].replace("(?s:.)", " ").replace("\\W", " ")), 5)
        {
            let text = format!("call(\"{token}\")");
            let found = find("a.rb", &text);
            let secret = found.iter().rfind(|secret| secret.label == format.name);
            let secret = secret.unwrap_or_else(|| panic!("{}: {text}", format.name));
            assert!(secret.confidence(true) >= Confidence::Medium, "{text}");
            assert!(secret.range.len() >= 20, "{text}");
        }
    }
}

/// These shapes follow what each issuer publishes, and do not come from `formats.toml`.
#[test]
fn each_published_shape_is_taken_whole() {
    let jwt = r"eyJ[\w-]{33}\.eyJ[\w-]{300}\.[\w-]{86}";
    let routable = r"[\w-]{43}\.01\.[a-z0-9]{9}";
    for (before, shape) in [
        ("", &*format!(r"ghs_\d{{7}}_{jwt}")),
        ("", &format!("glcbt-{jwt}")),
        ("", &format!("gl(pat|rt|wt)-{routable}")),
        ("", r"glffct-[\w-]{20}"),
        ("", "npms?_[A-Za-z0-9]{48}"),
        ("", r"pypi-AgE[\w-]{82}"),
        ("", "cio_tp_[A-Za-z0-9]{32}"),
        ("", "bedrock-api-key-[A-Za-z0-9+/]{400}"),
        ("", r"AQ\.Ab[\w-]{48}"),
        ("", "[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{18}AZDO[A-Za-z0-9]{4}"),
        ("", "nf[pcoub]_[A-Za-z0-9]{36}"),
        ("", "cf(k|ut|at)_[A-Za-z0-9]{48}"),
        ("", r"dp\.(said|scim|audit)\.[A-Za-z0-9]{43}"),
        ("", "sk_org_[A-Za-z0-9]{99}"),
        ("", r"xoxe\.xox[bp]-1-[A-Za-z0-9]{160}"),
        ("https://hooks.slack.com/triggers/T1/2/", "[0-9a-f]{32}"),
        ("", r"MT[UY][A-Za-z0-9]{23}\.[\w-]{6}\.[\w-]{38}"),
        ("Bot ", r"Nz[A-Za-z0-9]{22}\.[\w-]{6}\.[\w-]{27}"),
        ("https://discord.com/api/v10/webhooks/400000000000000000/", r"[\w-]{68}"),
        ("", r"[1-9]\d{10}:AA[\w-]{33}"),
    ] {
        for token in samples(&format!("(?-u){shape}"), 5) {
            let text = format!("call(\"{before}{token}\")");
            assert_eq!(reported("a.rb", &text), [(SecretKind::Token, &*token)]);
        }
    }
}

#[test]
fn a_token_that_is_made_up_or_part_of_other_data_is_quiet() {
    let body = &samples("[A-Za-z0-9]{36}", 1)[0];
    let counting: String = ('a'..='z').chain('0'..='9').collect();
    for text in [
        format!("ghp_{}", "x".repeat(36)),
        format!("ghp_{counting}"),
        format!("ghp_{}", &body[..20]),
        format!("xghp_{body}"),
        ["AKIA", "IOSFODNN7", "EXAMPLE"].concat(),
        format!("{body}{body}/AKIA{}/{body}", body[..16].to_uppercase()),
    ] {
        assert_eq!(reported("a.txt", &text), [], "{text}");
    }
}

#[test]
fn passwords_are_found_in_each_syntax() {
    assert_found(
        SecretKind::Password,
        r#"
        .env             DB_PASSWORD=§
        .env.production  export SMTP_PASS="§" # mail
        a.yml            db:¶  password: §¶  user: shop
        a.yml            db: { password: §, user: shop }
        a.yml            password: >-¶  §¶
        a.yml            - name: DB_PASSWORD¶  value: "§"
        a.yml            environment:¶  - "POSTGRES_PASSWORD=§"
        a.yml            POSTGRES_PASSWORD: ${PW:-§}
        a.properties     spring.datasource.password = §
        a.properties     spring.security.user.password={noop}§
        a.ini            [db]¶passwd=§ ; old
        a.json           {"user":"shop","dbPassword":"§"}
        a.json           {"name": "DB_PASSWORD",¶ "value": "§"}
        a.json           {"body": "{\"password\": \"§\"}"}
        a.toml           password = '§'
        a.xml            <server><password>§</password></server>
        a.xml            <password><![CDATA[§]]></password>
        a.xml            <property name="password" value="§"/>
        a.xml            <entry key='database.password'>§</entry>
        a.xml            <name>ssl.password</name>¶  <value>§</value>
        a.xml            <Connector port="8443" keystorePass="§" secure="true"/>
        a.tf             variable "db_password" {¶  default = "§"¶}
        Dockerfile       ENV DB_PASSWORD §
        Dockerfile.prod  ENV DB_USER=shop DB_PASSWORD=§ DB_PORT=5432
        a.sh             PGPASSWORD=§ psql -h db
        a.sh             login --password § --user shop
        a.sh             curl -s -u shop:§ https://stock.internal
        a.sh             mysql -u root -p§ shop
        a.ps1            $AdminPassword = "§"
        a.sql            CREATE USER shop IDENTIFIED BY '§';
        a.sql            CREATE ROLE shop LOGIN PASSWORD '§';
        redis.conf       requirepass §
        .netrc           machine stock.internal login shop password §
        .pgpass          # shop¶db.internal:5432:*:shop:§
        a.rb             password = ENV.fetch("DB_PASSWORD", "§")
        a.php            define( 'DB_PASSWORD', '§' );
        a.php            $config['db_password'] = '§';
        a.cs             private const string Password = "§";
        a.kt             val password: String = "§"
        a.go             var password string = "§"
        a.rs             const PASSWORD: &'static str = "§";
        a.h              #define DB_PASSWORD "§"
        a.c              static const char password[] = "§";
        a.js             connect(process.env.DB_PASSWORD || '§')
        a.java           source.setPassword("§");
        a.java           @Value("${db.password:§}")
        "#,
    );
}

#[test]
fn connection_strings_keys_and_other_secrets_are_told_apart() {
    assert_found(
        SecretKind::ConnectionString,
        r#"
        .env             DATABASE_URL=postgres://shop:§@db.internal:5432/shop
        a.py             connect("mongodb://shop:§@one.internal,two.internal/shop")
        a.yml            cache: redis://:§@cache:6379
        poetry.lock      url = "https://ci:§@packages.internal/simple"
        a.go             sql.Open("mysql", "shop:§@tcp(db:3306)/shop")
        a.json           {"Shop": "Server=db;User Id=sa;Password=§;Encrypt=true"}
        a.java           open("jdbc:mysql://db/shop?user=shop&password=§");
        a.py             connect("host=db user=shop password=§")
        a.properties     url=jdbc:oracle:thin:shop/§@db:1521/shop
        "#,
    );
    assert_found(
        SecretKind::Key,
        r#"
        .env             JWT_SECRET=§
        secrets.yml      secret_key_base: §
        a.rb             ENCRYPTION_KEY = '§'
        "#,
    );
    assert_found(
        SecretKind::Other,
        r#"
        .env             WEATHER_KEY=§
        .npmrc           //registry.internal/:_authToken=§
        a.json           {"client_secret": "§"}
        a.rb             get("https://maps.internal/v1?city=1&api_key=§")
        a.min.js         a=1;b={apiKey:"§",c:2};
        "#,
    );
}

#[test]
fn on_a_long_line_the_code_between_two_strings_is_no_value() {
    let (start, value) = ("a=f(b);".repeat(50), &samples("[A-Z][0-9][a-z][A-Z0-9]{19}", 1)[0]);
    assert_eq!(reported("a.js", &format!("{start}log(\"bad password:\",{value},\"c\")")), []);
    assert_eq!(reported("a.js", &format!("{start}log({{password:\"{value}\"}})")).len(), 1);
}

#[test]
fn a_value_in_a_documenting_string_is_made_up_and_one_in_another_is_not() {
    let documenting = r#"
        a.py  EXAMPLES = r'''¶- login:¶    password: "§"¶'''
        a.py  # A tool.¶"""¶connect(password="§")¶"""
        a.py  def run():¶    """Runs.¶¶    >>> run(password="§")¶    """
        a.py  Parser(epilog=textwrap.dedent("""¶  password="§"¶"""))
        a.go  c := Command{¶  Example: `¶  password: "§"¶`}
    "#;
    for (path, text) in cases(documenting, &samples("[A-Z][0-9][a-z][A-Z0-9]{19}", 1)[0]) {
        assert_eq!((find(&path, &text).len(), reported(&path, &text)), (1, vec![]), "{text}");
    }
    let others = r#"
        a.py  SETTINGS = """¶password: "§"¶"""
        a.py  HELP = """¶Runs.¶"""¶password = "§"¶more = """¶"""
        a.py  A = """¶users:¶"""¶password = "§"¶B = """¶"""
        a.js  const settings = `¶password: "§"¶`
    "#;
    assert_found(SecretKind::Password, others);
}

#[test]
fn what_is_no_secret_is_quiet() {
    let table = r#"
        .env             DB_PASSWORD=¶DB_USER=§
        .env             API_KEY=your_api_key_here
        .env             NEXT_PUBLIC_API_KEY=§
        .env.example     DB_PASSWORD=§
        a.yml            password: ${{ secrets.DB_PASSWORD }}
        a.yml            password: !vault |
        a.yml            password: *db_password
        a.yml            password: postgres
        a.yml            password_hash: §
        a.yml            secretName: tls-cert-v2¶secret: shop-tls-2024
        a.yml            key: §¶cache_key: §¶monkey: §¶api_version: §
        a.yml            url: postgres://user:password@localhost/shop
        a.yml            url: postgres://${USER}:${PW}@db.internal/shop
        a.yml            url: https://stock.internal:8443?contact=me@stock.internal
        a.json           {"password": "Enter your password", "jsonwebtoken": "^9.0.2"}
        a.json           {"password": "5f4dcc3b5aa765d61d8327deb882cf99"}
        a.json           {"integrity": "sha512-§", "commit": "§", "publicKey": "§"}
        a_ja.properties  password=\u30d1\u30b9\u30ef\u30fc\u30c9
        i18n/de.json     {"password": "Kennwort1!"}
        a.tf             password = random_password.db1.result
        a.sh             PASSWORD=$(cat /run/secrets/db1)¶TOKEN="$2"¶mysql -p$PW1 shop
        a.py             connect(host=host1, password=password123)
        a.py             url = "host=db password="+word1+" port="+port
        a.py             PASSWORD_FIELD = "new_password2"
        a.js             type = shown ? "password" : "h1Text2"
        a.js             const token = "T_STRING2"
        a.yml            tlsSecret: myTlsSecret
        a.yml            cache: addr=:6379,password=macaron,db=0,pool_size=100
        a.rb             proxy("http://user:p%40ssw0rd@localhost:3128")
        a.rs             fn a() {}¶#[cfg(test)]¶mod tests {¶    const PASSWORD: &str = "§";¶}
        README.md        export DB_PASSWORD=§
        "#;
    let mut wrong = cases(table, &samples("[A-Z][0-9][A-Za-z0-9]{22}", 1)[0]);
    wrong.retain(|(path, text)| !reported(path, text).is_empty());
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_value_is_taken_whole_whatever_its_length_and_symbols() {
    let long = &samples("[A-Za-z0-9]{5000}", 1)[0];
    assert_eq!(reported(".env", &format!("JWT_SECRET={long}")), [(SecretKind::Key, &**long)]);
    let value = format!("{}&{}", &long[..6], &long[6..12]);
    let text = format!("Server=db;Password={value};");
    assert_eq!(reported("a.ini", &text), [(SecretKind::ConnectionString, &*value)]);
}

#[test]
fn a_key_may_be_an_array_of_bytes() {
    let list = |byte: fn(u32) -> String| (1..=16).map(byte).collect::<Vec<_>>().join(", ");
    for bytes in [list(|n| (n * 37 % 251).to_string()), list(|n| format!("(byte) {:#04x}", n * 13))]
    {
        for form in [
            "byte[] AES_KEY = new byte[] { § };",
            "static const uint8_t aes_key[16] = {\n  §\n};",
            "var signingKey = [16]byte{§}",
            "const SECRET_KEY: [u8; 16] = [§];",
        ] {
            let text = form.replace('§', &bytes);
            assert_eq!(reported("a.code", &text), [(SecretKind::Key, &*bytes)], "{text}");
        }
    }
    assert_eq!(reported("a.code", &format!("aes_key = [{}]", list(|_| "0".into()))), []);
}

#[test]
fn nearly_every_generated_value_is_taken_for_real() {
    for alphabet in [
        "[A-Za-z0-9]{16}",
        "[A-Za-z0-9]{40}",
        "[a-z0-9]{24}",
        "[0-9a-f]{32}",
        "[A-Za-z0-9+/]{43}=",
        "[A-Za-z0-9_-]{22}",
        "[A-Za-z0-9!@#$%^&*]{16}",
        "[a-z0-9!@#$%^&*(_=+)-]{50}",
    ] {
        let mut missed = samples(alphabet, 500);
        missed.retain(|value| reported("a.rb", &format!("SECRET_KEY = '{value}'")).is_empty());
        assert!(missed.len() <= 10, "{alphabet}: {missed:#?}");
    }
}

#[test]
fn private_keys_are_found_however_they_are_quoted() {
    let body = [samples("[A-Za-z0-9+/]{64}", 3), samples("[A-Za-z0-9]{10}==", 1)].concat();
    let armoured = |kind: &str, headers: &[&str]| {
        let fence = |word| format!("-----{word} {kind}-----");
        let headers = headers.iter().map(|header| header.to_string());
        [vec![fence("BEGIN")], headers.collect(), body.clone(), vec![fence("END")]].concat()
    };
    let pem = armoured("RSA PRIVATE KEY", &[]);
    for text in [
        pem.join("\r\n"),
        pem.join(" "),
        pem.join("\\n").replace('/', "\\/"),
        pem.join("\\\\n"),
        pem.join("\\n\" +\n        \""),
        pem.join("\");\n  text.append(\""),
        pem.join("\n# "),
        armoured("OPENSSH PRIVATE KEY", &[]).join("\n"),
        armoured("PGP PRIVATE KEY BLOCK", &["Comment: shop", ""]).join("\n"),
        armoured("EC PRIVATE KEY", &[&format!("DEK-Info: AES-128-CBC,{}", "0F1E".repeat(8))])
            .join("\n"),
        format!("Comment: shop\nPrivate-Lines: 4\n{}\nPrivate-MAC: 0f1e", body.join("\n")),
    ] {
        let found = find("a.txt", &text);
        assert!(found.len() == 1 && found[0].kind == SecretKind::PrivateKey, "{text}");
        let hidden: String = found[0].parts.iter().map(|part| &text[part.clone()]).collect();
        assert_eq!(hidden.replace('\\', ""), body.concat(), "{text}");
    }
    for text in [
        armoured("PUBLIC KEY", &[]).join("\n"),
        armoured("CERTIFICATE", &[]).join("\n"),
        format!("{}\n{}...\n{}", pem[0], body[0], pem[5]),
        format!("pem.replace(\"{}\", \"\").replace(\"{}\", \"\"); {}", pem[0], pem[5], body[0]),
        format!(
            "if (has(\"{}\")) return readTraditionalPrivateKeyFromEncodedTextOrThrow();",
            pem[0]
        ),
    ] {
        assert_eq!(reported("a.txt", &text), [], "{text}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_gives_ordered_secrets_inside_it(
        path in "a\\.(yml|py|sh|xml)|\\.env|\\.pgpass",
        text in r#"(password|_key|://|@tcp\(|-----BEGIN PRIVATE KEY-----|Bearer |AKIA|\$\{|[aB3]{1,40}|[ =:"'\\<>/@(,}\né語]){0,40}"#,
    ) {
        let secrets = find(&path, &text);
        prop_assert!(secrets.is_sorted_by(|one, next| one.range.end <= next.range.start));
        for secret in secrets {
            prop_assert!(secret.parts.iter().all(|part| text.get(part.clone()).is_some()));
        }
    }
}
