//! A cut relay and a stopped database.

use std::time::Duration;

use jarvis_testkit::{Endpoint, PostgresServer, Proxy, Shutdown, skip};
use sea_orm::sqlx::{self, Connection, PgConnection};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::timeout,
};

#[tokio::test]
async fn a_cut_holds_back_bytes_and_the_hang_up_until_it_is_mended() {
    let server = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (proxy, address) = Proxy::on_loopback().await;
    proxy.lead_to(Some(Endpoint::Tcp(server.local_addr().unwrap().to_string())));
    let mut near = TcpStream::connect(address).await.unwrap();
    let (mut far, _) = server.accept().await.unwrap();
    far.write_u8(7).await.unwrap();
    assert_eq!(near.read_u8().await.unwrap(), 7);

    proxy.cut();
    near.write_all(b"late").await.unwrap();
    drop(near);
    assert!(timeout(Duration::from_millis(300), far.read_u8()).await.is_err(), "something passed the cut");

    proxy.mend();
    let mut arrived = String::new();
    far.read_to_string(&mut arrived).await.unwrap();
    assert_eq!(arrived, "late");
}

#[tokio::test]
async fn a_server_of_our_own_syncs_and_keeps_its_data_across_a_crash() {
    if PostgresServer::programs().is_none() {
        return skip("PostgreSQL is not installed");
    }
    let mut server = PostgresServer::create().await.unwrap();
    let mut before = PgConnection::connect(&server.url()).await.unwrap();
    let keep = "CREATE TABLE kept AS SELECT current_setting('fsync') AS fsync";
    sqlx::query(keep).execute(&mut before).await.unwrap();

    server.stop(Shutdown::Immediate).await;
    assert!(before.ping().await.is_err());
    server.start().await.unwrap();

    let mut after = PgConnection::connect(&server.url()).await.unwrap();
    let kept: String = sqlx::query_scalar("SELECT fsync FROM kept").fetch_one(&mut after).await.unwrap();
    assert_eq!(kept, "on");
}
