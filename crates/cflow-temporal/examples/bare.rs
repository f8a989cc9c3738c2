//! `bare ADDRESS COUNT` prints the seconds that Temporal alone takes for so many activities that do
//! nothing, one after another. `cargo xtask bench workers` compares a step with that.

use std::error::Error;
use std::time::{Duration, Instant};

use temporalio_client::{
    ActivityStartOptions, Client, ClientOptions, Connection, ConnectionOptions,
};
use temporalio_common::envconfig::ClientConfigProfile;
use temporalio_sdk::activities::{ActivityContext, ActivityError, activities};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

const QUEUE: &str = "bare";

struct Bare;

#[activities]
impl Bare {
    #[activity]
    async fn nothing(_context: ActivityContext, number: u32) -> Result<u32, ActivityError> {
        Ok(number)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, address, count] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: bare ADDRESS COUNT".into());
    };
    let mut profile = ClientConfigProfile::default();
    profile.address = Some(address.clone());
    let connection = Connection::connect(ConnectionOptions::try_from(profile)?).await?;
    let client = Client::new(connection, ClientOptions::new("default").build())?;
    let runtime = Runtime::from_current_tokio(Default::default())?;
    let options = WorkerOptions::new(QUEUE).register_activities(Bare).build();
    let mut worker = Worker::new(&runtime, client.clone(), options)?;

    let send_all = async {
        let start = Instant::now();
        for number in 0..count.parse()? {
            let limit = Duration::from_secs(60);
            let options =
                ActivityStartOptions::with_start_to_close_timeout(QUEUE, number.to_string(), limit);
            client.start_activity(Bare::nothing, number, options.build()).await?.result().await?;
        }
        println!("{}", start.elapsed().as_secs_f64());
        Ok(())
    };
    tokio::select! {
        sent = send_all => sent,
        _ = worker.run() => Err("the worker ended".into()),
    }
}
